#include "support/system.h"

#include "support/file.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char *const *terminated(struct ck_arena *arena, ck_strings list)
{
    return (char *const *)ck_strings_concat(arena, list, CK_STRINGS(NULL)).items;
}

/* Gives the tool `file` under this number. */
static bool pass_file(int file, int number)
{
    return file >= 0 && dup2(file, number) == number && fcntl(number, F_SETFD, 0) == 0;
}

/* All that a new process needs, made beforehand since it may not allocate. */
struct launch {
    const struct ck_command *command;
    char *const *arguments;
    char *const *environment;
    const int *outputs;
    int report; /* a pipe for errno's value, which a successful exec closes */
};

/* It runs in the parent's memory, so it makes only system calls. */
static _Noreturn void become_tool(const struct launch *launch)
{
    enum {
        SHARED_FOLDER = 3
    };
    const int report = fcntl(launch->report, F_DUPFD_CLOEXEC, SHARED_FOLDER + 1);
    const char *shared = launch->command->shared_folder;
    sigset_t none;
    sigemptyset(&none);
    if (setpgid(0, 0) == 0 && pass_file(launch->outputs[0], STDOUT_FILENO) &&
        pass_file(launch->outputs[1], STDERR_FILENO) &&
        pass_file(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) &&
        (!shared || pass_file(open(shared, O_RDONLY | O_DIRECTORY | O_CLOEXEC), SHARED_FOLDER)) &&
        chdir(launch->command->folder) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execve(launch->arguments[0], launch->arguments, launch->environment);
    const int fault = errno;
    _exit(write(report >= 0 ? report : launch->report, &fault, sizeof fault) > 0 ? 127 : 126);
}

/* posix_spawn cannot change the folder before glibc 2.29, and fork would copy a large build's page tables. */
static pid_t start_process(const struct launch *launch)
{
    const pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_tool(launch); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

/* Returns errno's value, or 0. */
static int spawn(struct ck_arena *arena, const struct ck_command *command, const int outputs[2], pid_t *pid)
{
    struct launch launch = {.command = command,
                            .arguments = terminated(arena, command->arguments),
                            .environment = terminated(arena, command->environment),
                            .outputs = outputs};
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    launch.report = report[1];
    *pid = start_process(&launch);
    int fault = *pid < 0 ? errno : 0;
    close(report[1]);
    if (*pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &fault, sizeof fault)) > 0)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    return fault;
}

/* The process is reaped only after its number is withdrawn, so that no signal can reach a later owner. */
static int await(pid_t pid, atomic_int *group)
{
    siginfo_t ended = {0};
    int status = 0;
    *group = pid;
    waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOWAIT);
    if (ended.si_code != CLD_EXITED)
        kill(-pid, SIGKILL); /* a compiler driver leaves its own children running */
    *group = 0;
    return waitpid(pid, &status, 0) == pid ? status : -1;
}

/* A shell or a launcher passes on a child's death by a signal as 128 and the signal's number. */
static bool judge(const char *program, int status)
{
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGKILL || (WIFEXITED(status) && WEXITSTATUS(status) == 128 + SIGKILL))
        return ck_error(
            "%s was killed, most often for lack of memory: try a lower -j; finished steps are cached",
            program);
    if (signal)
        return ck_error("%s ended with the signal \"%s\"", program, strsignal(signal));
    return status == 0 || ck_error("%s failed", program);
}

/* The limit on a file's size holds for files in memory too, and few tools notice a failed write. */
static bool check_whole(const char *program, const struct ck_outcome *outcome)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return (outcome->out.size < limit.rlim_cur && outcome->err.size < limit.rlim_cur) ||
           ck_error("the output of %s was cut short by the limit on a file's size (ulimit -f)", program);
}

static bool run_in_folder(struct ck_arena *arena, const struct ck_command *command,
                          struct ck_outcome *outcome)
{
    /* Kept in memory, a tool's words survive a full disk. */
    const int outputs[] = {memfd_create("out", MFD_CLOEXEC), memfd_create("err", MFD_CLOEXEC)};
    const char *program = command->arguments.items[0];
    const char *name = command->name ? command->name : ck_path_name(program);
    pid_t pid = 0;
    const int fault = outputs[0] < 0 || outputs[1] < 0 ? errno : spawn(arena, command, outputs, &pid);
    bool done = false;
    if (fault) {
        ck_error("cannot run %s: %s", program, strerror(fault));
    } else {
        atomic_int unwatched;
        const int status = await(pid, command->group ? command->group : &unwatched);
        done = ck_read_descriptor(arena, outputs[0], SIZE_MAX, &outcome->out) &&
               ck_read_descriptor(arena, outputs[1], SIZE_MAX, &outcome->err) && check_whole(name, outcome) &&
               judge(name, status);
    }
    for (size_t i = 0; i < CK_COUNT(outputs); i++)
        if (outputs[i] >= 0)
            close(outputs[i]);
    return done;
}

bool ck_run_command(struct ck_arena *arena, const struct ck_command *command, struct ck_outcome *outcome)
{
    *outcome = (struct ck_outcome){ck_string_bytes(""), ck_string_bytes("")};
    if (!command->output_file)
        return run_in_folder(arena, command, outcome);
    struct ck_arena *scratch = ck_subarena(arena);
    struct ck_command placed = *command;
    const bool done =
        ck_make_temporary_folder(scratch, &placed.folder) &&
        ck_create_file(ck_path_join(arena, placed.folder, command->input_file), ck_string_bytes("")) &&
        run_in_folder(arena, &placed, outcome) &&
        ck_read_file(arena, ck_path_join(arena, placed.folder, command->output_file), SIZE_MAX,
                     &outcome->out);
    ck_arena_free(scratch);
    return done;
}

void ck_prepare_for_tools(void)
{
    signal(SIGCHLD, SIG_DFL); /* a parent that ignores it would hide how the tools exit */
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_MMAP_THRESHOLD /* else the heap of each step's thread keeps the most that it ever held */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

void ck_stop_group(int group, bool by_force)
{
    if (group > 0)
        kill(-group, by_force ? SIGKILL : SIGTERM);
}

static void end_after(int microseconds)
{
    sigset_t timer_signal;
    sigemptyset(&timer_signal);
    sigaddset(&timer_signal, SIGVTALRM);
    signal(SIGVTALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &timer_signal, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

/* The process that ck_try_in_child keeps, since a large one takes milliseconds to fork. */
static struct {
    pid_t id;
    int socket;
} trier;

/* It must hold no lock or pipe of its parent's open. */
static void close_all_but(int kept)
{
    struct ck_arena arena = {0};
    const ck_strings files = ck_list_folder(&arena, "/proc/self/fd");
    for (size_t i = 0; i < files.count; i++) {
        const int file = (int)strtol(files.items[i], NULL, 10);
        if (file != kept)
            close(file);
    }
    ck_arena_free(&arena);
}

/* Each text ends with a NUL, and is answered with a byte. */
static _Noreturn void serve_trials(int socket, void (*work)(const char *text), int microseconds)
{
    close_all_but(socket);
    FILE *texts = fdopen(socket, "r");
    char *text = NULL;
    for (size_t room = 0; texts && getdelim(&text, &room, '\0', texts) > 0;) {
        end_after(microseconds);
        work(text);
        end_after(0);
        send(socket, "", 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

__attribute__((destructor)) static void stop_trier(void)
{
    if (trier.id <= 0)
        return;
    close(trier.socket);
    kill(trier.id, SIGKILL);
    waitpid(trier.id, NULL, 0);
    trier.id = 0;
}

static bool start_trier(void (*work)(const char *text), int microseconds)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    signal(SIGCHLD, SIG_DFL); /* if a parent ignores it, the child's id could be used again */
    trier.socket = ends[0];
    trier.id = fork();
    if (trier.id == 0) {
        close(ends[0]);
        serve_trials(ends[1], work, microseconds);
    }
    close(ends[1]);
    if (trier.id < 0)
        close(ends[0]);
    return trier.id > 0;
}

bool ck_try_in_child(void (*work)(const char *text), const char *text, int microseconds, bool *in_time)
{
    if (trier.id <= 0 && !start_trier(work, microseconds))
        return false;
    const size_t size = strlen(text) + 1;
    *in_time = send(trier.socket, text, size, MSG_NOSIGNAL) == (ssize_t)size &&
               recv(trier.socket, &(char){0}, 1, 0) == 1;
    if (!*in_time)
        stop_trier();
    return true;
}

int ck_pipe_open(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode) ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC)
                                                                : -1;
}

/* Those that would end the process. One that is ignored, as under nohup, stays so. */
static sigset_t stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < CK_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

static void restore_signals(void *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

void ck_hold_signals(struct ck_arena *arena)
{
    const sigset_t stops = stop_signals();
    sigset_t *before = ck_alloc(arena, 1, sizeof *before);
    pthread_sigmask(SIG_BLOCK, &stops, before);
    ck_own(arena, before, restore_signals);
}

static void close_events(void *object)
{
    const struct ck_events *events = object;
    close(events->signals);
    close(events->messages[0]);
    close(events->messages[1]);
}

struct ck_events *ck_events_open(struct ck_arena *arena)
{
    const sigset_t stops = stop_signals();
    struct ck_events *events = ck_alloc(arena, 1, sizeof *events);
    *events = (struct ck_events){{-1, -1}, signalfd(-1, &stops, SFD_CLOEXEC)};
    ck_own(arena, events, close_events);
    if (events->signals < 0 || pipe2(events->messages, O_CLOEXEC) != 0) {
        ck_error("cannot open a pipe: %s", strerror(errno));
        return NULL;
    }
    ck_hold_signals(arena);
    return events;
}

void ck_events_post(const struct ck_events *events, void *message)
{
    while (write(events->messages[1], &message, sizeof message) < 0 && errno == EINTR)
        continue;
}

struct ck_event ck_events_wait(const struct ck_events *events, int pipe, int milliseconds)
{
    struct pollfd sources[] = {
        {events->messages[0], POLLIN, 0}, {events->signals, POLLIN, 0}, {pipe, POLLIN, 0}};
    poll(sources, CK_COUNT(sources), milliseconds);
    struct ck_event event = {0};
    struct signalfd_siginfo received;
    if (sources[0].revents && read(events->messages[0], &event.message, sizeof event.message) < 0)
        event.message = NULL;
    if (sources[1].revents && read(events->signals, &received, sizeof received) > 0)
        event.signal = (int)received.ssi_signo;
    return event;
}
