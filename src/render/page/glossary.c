#include "glossary.h"

#include "render/views.h"

/* These go into the page as they are. */
static const struct {
    const char *term;
    const char *meaning;
} terms[] = {
    {"window", "The code between a START and an END marker of one name. Each pass through it is a "
               "sample. A window is indented under the one that it opens inside."},
    {"wall", "The time from START to END, whether the thread ran or waited."},
    {"cpu total", "The time that its own thread ran, in all samples, with the windows inside it. "
                  "Scheduled time also counts moments in which the OS ran something else."},
    {"self", "The part of its CPU time that is in no window inside it."},
    {"forked", "The CPU time of the threads that it forked, while it was open: children_cpu."},
    {"alloc avg", "The bytes that a sample allocates."},
    {"~", "An estimate. Plain markers give only a range for bytes, and this is its middle."},
    {"p50", "The median: half of the samples are at or below it."},
    {"p99", "99 in 100 samples are at or below it."},
    {"stddev", "The standard deviation: how far samples typically lie from the avg."},
    {"outliers", "Samples far above the usual ones. A ! says that they raise the avg by over 25%."},
    {"mostly", "What most of its wall time went to. It sorts by the share of waiting."},
    {"waited",
     "The time that the threads did not run, added up. A wait that never ended is not in it."},
    {"capability", "A core, as the runtime sees it. It runs one Haskell thread at a time."},
};

const char *explain_term(const char *heading)
{
    for (gsize i = 0; i < G_N_ELEMENTS(terms); i++)
        if (g_str_has_suffix(heading, terms[i].term))
            return terms[i].meaning;
    return NULL;
}

void write_glossary(FILE *out)
{
    fputs("<section id=\"words\"><h2>What the words mean</h2><div class=\"halves\"><div>"
          "<h3>Figures</h3><dl>",
          out);
    for (gsize i = 0; i < G_N_ELEMENTS(terms); i++)
        fprintf(out, "<dt>%s</dt><dd>%s</dd>\n", terms[i].term, terms[i].meaning);
    fputs("</dl></div><div><h3>Where wall time goes</h3><dl>", out);
    for (guint i = 0; i < CAUSE_COUNT; i++) {
        Cause cause = (CAUSE_RUNNING + i) % CAUSE_COUNT;
        fprintf(out, "<dt class=\"key %s\">%s</dt><dd>The thread %s.</dd>\n", cause_name(cause),
                cause_name(cause), cause_phrase(cause));
    }
    fputs("</dl></div></div></section>\n", out);
}
