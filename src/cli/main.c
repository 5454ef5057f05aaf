#include "commands.h"
#include "endings.h"
#include "terminal.h"

#include <stdio.h>

/* GLib would convert --help to the locale's character set; all output here is UTF-8. */
static void print_as_it_is(const char *text)
{
    fputs(text, stdout);
}

int main(int argc, char **argv)
{
    endings_prepare();
    g_set_prgname("evstats");
    g_set_print_handler(print_as_it_is);

    g_autoptr(GError) error = NULL;
    ExitStatus status;
    if (argc > 1 && g_str_equal(argv[1], "compare"))
        status = command_compare(argc - 1, argv + 1, &error);
    else if (argc > 1 && g_str_equal(argv[1], "run"))
        status = command_run(argc - 1, argv + 1, &error);
    else if (argc > 1 && g_str_equal(argv[1], "instrument"))
        status = command_instrument(argc - 1, argv + 1, &error);
    else
        status = command_report(argc, argv, &error);
    if (error)
        print_failure(error->message);
    return (int)status;
}
