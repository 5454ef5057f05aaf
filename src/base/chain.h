/* Doubly linked lists through links inside their items, held by the newest end. */
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct Link Link;
struct Link {
    Link *older;
    Link *newer;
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
    link->newer = NULL;
    if (older)
        older->newer = link;
    *newest = link;
}

static inline void chain_remove(Link **newest, const Link *link)
{
    if (link->older)
        link->older->newer = link->newer;
    if (link->newer)
        link->newer->older = link->older;
    else
        *newest = link->older;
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
        queue->oldest = link->newer;
    chain_remove(&queue->newest, link);
}
