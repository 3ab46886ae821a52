#include "frontend/externs.h"

#include <string.h>

#define BEFORE_NAME_IN_LOG "extern declaration of the entity "
#define BEFORE_NAME_IN_STUBS "__shadow_var("

static void add_from_log(struct ck_arena *arena, const char *log, ck_strings *names)
{
    while ((log = strstr(log, BEFORE_NAME_IN_LOG))) {
        log += strlen(BEFORE_NAME_IN_LOG);
        ck_strings_add(arena, names, ck_copy(arena, log, strcspn(log, " \n")));
    }
}

/* The stubs register each variable with __shadow_var(SYMBOL,::NAME), and then 1 if it is extern. */
static void add_from_stubs(struct ck_arena *arena, const char *stubs, ck_strings *names)
{
    while ((stubs = strstr(stubs, BEFORE_NAME_IN_STUBS))) {
        stubs += strcspn(stubs, ",");
        stubs += strspn(stubs, ",:");
        const size_t length = strcspn(stubs, ")");
        if (ck_starts_with(stubs + length, "), 1,"))
            ck_strings_add(arena, names, ck_copy(arena, stubs, length));
    }
}

const char *extern_warnings(struct ck_arena *arena, const char *log, const char *stubs)
{
    ck_strings names = {0};
    add_from_log(arena, log, &names);
    add_from_stubs(arena, stubs, &names);
    ck_strings_sort(&names);
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < names.count; i++)
        ck_print(&text,
                 "cukiln: warning: %s is extern, but each area is a module of its own, so here it is a "
                 "separate copy that starts as zeros: to share it, list the file that defines it among this "
                 "area's sources, which are then linked\n",
                 names.items[i]);
    return ck_text_bytes(&text).data;
}
