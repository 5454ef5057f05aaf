/* What all parts of the probe measure in. */
#include <stdbool.h>
#include <stdint.h>

/* A count that may be unknown. Arithmetic on it wraps, as the allocation counter's does. */
struct figure {
    bool known;
    uint64_t value;
};
