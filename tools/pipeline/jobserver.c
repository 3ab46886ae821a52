#include "pipeline/jobserver.h"

#include "os/os.h"
#include "report/console.h"
#include "support/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What follows the last use of the flag. Make puts a backslash before a space or a backslash, and doubles a
 * dollar. */
static const char *flag_value(struct ck_arena *arena, const char *flags, const char *flag)
{
    const char *at = NULL;
    while ((flags = strstr(flags, flag)))
        at = flags += strlen(flag);
    if (!at)
        return NULL;
    char *const value = ck_alloc(arena, strlen(at) + 1, 1);
    for (char *end = value; *at && *at != ' '; *end++ = *at++)
        if ((at[0] == '\\' && at[1]) || ck_starts_with(at, "$$"))
            at++;
    return value;
}

/* "fifo:PATH", or "READ,WRITE". Opening the pipe anew lets it be non-blocking for this process alone. */
static int open_pipe(struct ck_arena *arena, const char *address)
{
    const char *path = ck_starts_with(address, "fifo:")
                           ? address + strlen("fifo:")
                           : ck_format(arena, "/proc/self/fd/%ld", strtol(address, NULL, 10));
    return ck_pipe_open(path);
}

void jobserver_open(struct ck_arena *arena, size_t jobs, struct jobserver *server)
{
    *server = (struct jobserver){.pipe = -1, .limit = jobs ? jobs : ck_os_processors()};
    const char *flags = getenv("MAKEFLAGS");
    const char *address = flags ? flag_value(arena, flags, "--jobserver-auth=") : NULL;
    if (!address)
        return;
    server->pipe = open_pipe(arena, address);
    if (jobs)
        return;
    server->limit = server->pipe >= 0 ? SIZE_MAX : 1;
    if (server->pipe < 0)
        remark(REMARK_WARNING,
               "make did not pass on its jobserver, so steps run one at a time: start the recipe "
               "line with +, or give -j");
}

/* The first word of MAKEFLAGS is the one-letter options, and is empty if there are none. */
bool make_has_option(char letter)
{
    const char *flags = getenv("MAKEFLAGS");
    const size_t length = flags ? strcspn(flags, " ") : 0;
    return length > 0 && strcspn(flags, "-= ") == length && memchr(flags, letter, length);
}

bool jobserver_admit(struct ck_arena *arena, struct jobserver *server, size_t running)
{
    if (running >= server->limit)
        return false;
    if (server->pipe < 0 || running <= server->tokens.count)
        return true;
    char token;
    if (read(server->pipe, &token, 1) != 1)
        return false;
    CK_PUSH(arena, server->tokens) = token;
    return true;
}

void jobserver_return_spare(struct jobserver *server, size_t running)
{
    while (server->tokens.count > 0 && server->tokens.count >= running)
        if (write(server->pipe, &server->tokens.items[--server->tokens.count], 1) != 1)
            return;
}
