/* Doubly linked lists through links inside their items, held by the newest end. */
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct Link Link;
struct Link {
    Link *older;
    Link *newer; /* stale in a chain's newest link, since most come and go at that end */
};

static inline gpointer link_owner(const Link *link, gsize offset)
{
    return link ? (char *)link - offset : NULL;
}

/* The item whose `field` is this link, or NULL for none. */
#define LINKED(link, Type, field) ((Type *)link_owner(link, offsetof(Type, field)))

static inline void chain_push(Link **newest, Link *link)
{
    Link *older = *newest;
    link->older = older;
    if (older)
        older->newer = link;
    *newest = link;
}

static inline void chain_remove(Link **newest, const Link *link)
{
    Link *older = link->older;
    if (G_LIKELY(*newest == link)) {
        *newest = older;
        return;
    }
    link->newer->older = older;
    if (older)
        older->newer = link->newer;
}

static inline Link *chain_newer(const Link *newest, const Link *link)
{
    return link == newest ? NULL : link->newer;
}

/* A chain that knows its oldest end too. */
typedef struct {
    Link *oldest;
    Link *newest;
} Queue;

static inline void queue_push(Queue *queue, Link *link)
{
    chain_push(&queue->newest, link);
    if (!queue->oldest)
        queue->oldest = link;
}

static inline void queue_remove(Queue *queue, const Link *link)
{
    if (queue->oldest == link)
        queue->oldest = chain_newer(queue->newest, link);
    chain_remove(&queue->newest, link);
}
