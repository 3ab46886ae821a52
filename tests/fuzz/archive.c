/* The walk through archives, and the names that it gives their members. */
#include "fuzz.h"

#include "inspect/walk.h"

#include <sys/mman.h>
#include <unistd.h>

static bool check_name(void *arena, struct member *member)
{
    const char *path = ck_format(arena, "/%s/", member->name);
    REQUIRE(!strstr(path, "/../") && !strstr(path, "//") && !strchr(path, '\n'));
    return true;
}

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const int file = memfd_create("input", 0);
    REQUIRE(write(file, input, size) == (ssize_t)size);
    struct findings findings = {.arena = arena};
    walk_files(&(struct walk){&findings, true, .visit = check_name, .context = arena},
               ck_format(arena, "/proc/self/fd/%d", file));
    close(file);
}
