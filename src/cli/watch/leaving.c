#include "leaving.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* A program in the same pipeline has got the signal too, and writes the rest of its log. */
#define GRACE_US 300000

struct Leaving {
    struct sigaction on_interrupt, on_alarm; /* as they were */
    Stopper *stopper;
    int fifo_fd;
    pid_t drainer; /* or 0 */
    int lifeline_fd;
};

static Leaving *volatile present;

static void on_interrupt(G_GNUC_UNUSED int number)
{
    sigaction(SIGINT, &present->on_interrupt, NULL);
    stopper_announce(present->stopper);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_US}, NULL);
}

static void on_alarm(G_GNUC_UNUSED int number)
{
    stopper_stop(present->stopper);
}

/* The runtime opens a FIFO for reading too, so it would wait for ever at a full one. The writer of
 * a shell's pipe gets SIGPIPE, as usual. */
static gboolean is_named_fifo(int fd)
{
    struct stat status;
    struct statfs system;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) && fstatfs(fd, &system) == 0 &&
           system.f_type != PIPEFS_MAGIC;
}

/* After a fork among threads, so it only makes system calls. */
static G_GNUC_NORETURN void drain_when_left(int fifo_fd, int lifeline_fd)
{
    static char bytes[1 << 16];
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
    dup2(fifo_fd, STDIN_FILENO);
    dup2(lifeline_fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    poll(&(struct pollfd){STDOUT_FILENO, POLLIN, 0}, 1, -1);
    fcntl(STDIN_FILENO, F_SETFL, 0);
    while (read(STDIN_FILENO, bytes, sizeof bytes) > 0)
        continue;
    _exit(0);
}

static void start_drainer(Leaving *leaving)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        drain_when_left(leaving->fifo_fd, lifeline[0]);
    close(lifeline[0]);
    leaving->lifeline_fd = lifeline[1];
    leaving->drainer = MAX(pid, 0);
}

Leaving *leaving_prepare(const Source *source, Stopper *stopper)
{
    Leaving *leaving = present = g_new(Leaving, 1);
    *leaving = (Leaving){.stopper = stopper, .fifo_fd = source->fd, .lifeline_fd = -1};
    if (is_named_fifo(source->fd))
        start_drainer(leaving);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART},
              &leaving->on_alarm);
    sigaction(SIGINT, NULL, &leaving->on_interrupt);
    if (leaving->on_interrupt.sa_handler != SIG_IGN)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
                  NULL);
    return leaving;
}

void leaving_free(Leaving *leaving)
{
    sigaction(SIGINT, &leaving->on_interrupt, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &leaving->on_alarm, NULL);

    /* With no writer left, the drainer could only take the beginning of the next run's log. */
    struct pollfd fifo = {leaving->fifo_fd, 0, 0};
    if (leaving->drainer && poll(&fifo, 1, 0) == 1) {
        kill(leaving->drainer, SIGKILL);
        waitpid(leaving->drainer, NULL, 0);
    }
    if (leaving->lifeline_fd >= 0)
        close(leaving->lifeline_fd);
    g_free(leaving);
}
