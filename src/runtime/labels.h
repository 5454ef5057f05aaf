/* Threads' labels, shared by count of references. NULL stands for no label throughout. */
#pragma once

#include "base/pool.h"
#include "base/rewrite.h"
#include "evstats/report.h"

#include <stdbool.h>

/* The threaded runtime's own threads give away why another one waited. */
typedef enum {
    ROLE_UNKNOWN,        /* it is older than the log, which lacks its label */
    ROLE_UNKNOWN_CALLER, /* and it makes foreign calls, as the managers do */
    ROLE_USER,
    ROLE_TIMER_MANAGER,
    ROLE_IO_MANAGER,
    ROLE_JOINT_MANAGER, /* on Windows and before GHC 7.8, one thread ends both sleep and I/O */
} Role;

typedef struct {
    guint32 references;
    guint32 length;
    Role role;
    gboolean is_selected; /* a --thread glob matches it */
    char text[];          /* valid UTF-8 */
} Label;

/* What the options make of a label. */
typedef struct {
    char **globs;       /* of --thread */
    Rewrites *relabels; /* or NULL */
    gboolean drops_addresses;
    GError **error; /* is set, unless it is already, when a relabelling fails */
} LabelRules;

/* Its role is that of the text in the log, whatever the rules make of it. */
Label *label_new(Pool *pool, const char *bytes, gsize length, const LabelRules *rules);

Role label_role(const char *text);
/* All of them, unless it is a label in which warp names its client. */
gsize label_bytes_before_address(const char *text);

static inline Label *label_ref(Label *label)
{
    if (label)
        label->references++;
    return label;
}

static inline void label_unref(Label *label, Pool *pool)
{
    if (label && --label->references == 0)
        pool_give(pool, label, sizeof(Label) + label->length + 1);
}

static inline void label_assign(Label **holder, Label *label, Pool *pool)
{
    label_ref(label);
    label_unref(*holder, pool);
    *holder = label;
}

static inline const char *label_text(const Label *label)
{
    return label ? label->text : NULL;
}

/* What a thread goes by. Whoever keeps a copy holds a reference to the label. */
typedef struct {
    Label *label;
    guint32 tid;
    bool has_tid;
} ThreadTag;

static inline ThreadName thread_tag_name(const ThreadTag *tag)
{
    return (ThreadName){tag->has_tid, tag->tid, label_text(tag->label)};
}

/* Whether one of the globs that its label was made with matches that label or the id. */
gboolean thread_tag_matches(const ThreadTag *tag, char **globs);
