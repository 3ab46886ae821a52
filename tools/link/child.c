#include "link/child.h"

#include "support/file.h"
#include "support/path.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static int start(struct ck_arena *arena, ck_strings command, const char *output, pid_t *child)
{
    ck_strings words = ck_strings_concat(arena, command, CK_STRINGS(NULL));
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, ck_format(arena, "%s.out", output),
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, ck_format(arena, "%s.err", output),
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    const int fault =
        posix_spawnp(child, words.items[0], &actions, &attributes, (char **)words.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return fault;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* Returns the status of waitpid. A signal that came meanwhile is pending again afterwards. */
static int await(pid_t child, const sigset_t *signals)
{
    int status = 0;
    int stop = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int number = sigwaitinfo(signals, NULL);
        if (number > 0 && number != SIGCHLD && !is_ignored(number)) {
            stop = number;
            kill(child, number);
        }
    }
    if (stop)
        raise(stop);
    return status;
}

bool child_run(struct ck_arena *arena, ck_strings command, const char *output, int *status)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < CK_COUNT(stop_signals); i++)
        sigaddset(&signals, stop_signals[i]);
    signal(SIGCHLD, SIG_DFL); /* a parent that ignores it would hide how the command ends */
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    pid_t child;
    const int fault = start(arena, command, output, &child);
    const int ending = fault ? 0 : await(child, &signals);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
    return !fault || ck_error("cannot run %s: %s", command.items[0], strerror(fault));
}

const char *child_answer(struct ck_arena *arena, ck_strings command)
{
    struct ck_arena *scratch = ck_subarena(arena);
    const char *folder;
    int status;
    struct ck_bytes answer;
    const bool answered = ck_make_temporary_folder(scratch, &folder) &&
                          child_run(arena, command, ck_path_join(arena, folder, "answer"), &status) &&
                          ck_read_file(arena, ck_path_join(arena, folder, "answer.out"), SIZE_MAX, &answer);
    ck_arena_free(scratch);
    return answered ? answer.data : "";
}

bool child_is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < CK_COUNT(stop_signals); i++)
        if (sigismember(&pending, stop_signals[i]) && !is_ignored(stop_signals[i]))
            return true;
    return false;
}
