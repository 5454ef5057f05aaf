#include "commands.h"
#include "terminal.h"

#include <signal.h>
#include <stdio.h>

/* GLib would convert --help to the locale's character set; all output here is UTF-8. */
static void print_as_it_is(const char *text)
{
    fputs(text, stdout);
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file size limit is then a failed write, which gets a message. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_set_prgname("evstats");
    g_set_print_handler(print_as_it_is);

    g_autoptr(GError) error = NULL;
    ExitStatus status;
    if (argc > 1 && g_str_equal(argv[1], "compare"))
        status = command_compare(argc - 1, argv + 1, &error);
    else if (argc > 1 && g_str_equal(argv[1], "instrument"))
        status = command_instrument(argc - 1, argv + 1, &error);
    else
        status = command_report(argc, argv, &error);
    if (error)
        print_error(error);
    return (int)status;
}
