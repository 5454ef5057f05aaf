/* A Haskell thread's allocation counter, and what the runtime charges to it between slices. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The allocation counter, which counts down, of a thread that is not in Haskell code. */
static struct figure stopped_counter(const StgTSO *thread)
{
    return (struct figure){KNOWS_HEAP_POINTER, (uint64_t)thread->alloc_limit};
}

/* The same for one that is. If C code came in between, hp may be anything. */
static struct figure running_counter(const StgRegTable *registers, const StgWord *hp)
{
    const bdescr *block = registers->rCurrentNursery;
    uint64_t filled_bytes = (uintptr_t)hp + sizeof(StgWord) - (uintptr_t)block->start;
    struct figure counter = stopped_counter(registers->rCurrentTSO);
    counter.known &= filled_bytes <= (uint64_t)block->blocks * BLOCK_SIZE;
    counter.value -= filled_bytes;
    return counter;
}

/*
 * The scheduler charges a new stack chunk to its thread between two slices, when no record can be
 * posted. The bytes wait here for the next slice, which may be on another OS thread. The lock is
 * taken only with a capability held, so forkProcess cannot copy it locked.
 */
struct chunk {
    struct chunk *next;
    StgThreadID thread;
    uint64_t bytes;
};

static pthread_mutex_t chunks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct chunk *chunks;
static atomic_size_t chunk_count;
static atomic_bool lost_a_chunk;

static void keep_chunk(StgThreadID thread, uint64_t bytes)
{
    struct chunk *chunk = malloc(sizeof *chunk);
    if (!chunk) {
        lost_a_chunk = true;
        return;
    }
    pthread_mutex_lock(&chunks_lock);
    *chunk = (struct chunk){chunks, thread, bytes};
    chunks = chunk;
    chunk_count++;
    pthread_mutex_unlock(&chunks_lock);
}

static uint64_t take_chunk_bytes(StgThreadID thread)
{
    if (chunk_count == 0)
        return 0;
    uint64_t bytes = 0;
    pthread_mutex_lock(&chunks_lock);
    for (struct chunk **link = &chunks; *link;) {
        struct chunk *chunk = *link;
        if (chunk->thread != thread) {
            link = &chunk->next;
            continue;
        }
        bytes += chunk->bytes;
        *link = chunk->next;
        chunk_count--;
        free(chunk);
    }
    pthread_mutex_unlock(&chunks_lock);
    return bytes;
}
