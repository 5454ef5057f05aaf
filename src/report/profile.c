#include "evstats/profile.h"

#include <string.h>

static gboolean is_haskell_module(const char *module)
{
    return !g_str_equal(module, "C") && !g_str_equal(module, "RTS") &&
           !g_str_has_suffix(module, ".so");
}

char *function_title(const char *name, const char *module)
{
    if (!name)
        return module ? g_strdup_printf("(somewhere in %s)", module) : g_strdup("(unknown)");
    if (!module)
        return g_strdup(name);
    return is_haskell_module(module) ? g_strconcat(module, ".", name, NULL)
                                     : g_strdup_printf("%s (%s)", name, module);
}
