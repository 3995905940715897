#include "recorder/supervisor.h"

#include "base/clock.h"
#include "base/file.h"
#include "recorder/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE (5 * JP_SECOND)

int jp_supervisor_open(struct jp_supervisor *supervisor, struct jp_error *error)
{
    static const int handled[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,
                                  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < JP_LENGTH(handled); i++)
        sigaddset(&set, handled[i]);
    *supervisor = (struct jp_supervisor){.fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (supervisor->fd < 0)
        return jp_fail_errno(error, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &set, &supervisor->original_mask);
    return 0;
}

void jp_supervisor_watch(struct jp_supervisor *supervisor, uint32_t pid, bool is_launched)
{
    supervisor->pid = pid;
    supervisor->is_launched = is_launched;
    signal(SIGCHLD, SIG_DFL); /* where it is ignored, the kernel discards the exit status */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (is_launched)
        jp_witness_start(&supervisor->witness);
}

static void handle_signal(struct jp_supervisor *supervisor, const struct signalfd_siginfo *received)
{
    int number = (int)received->ssi_signo;
    if (number == SIGCHLD)
        return;
    if (!supervisor->is_launched) {
        supervisor->has_ended = true;
        return;
    }
    supervisor->saw_terminal_interrupt |= received->ssi_code == SI_KERNEL && number == SIGINT;
    bool went_to_group = jp_witness_saw(&supervisor->witness, number);
    bool has_it_too = went_to_group && getpgid((pid_t)supervisor->pid) == getpgrp();
    /* One that came both ways while we were asking is one signal, as it would be without us. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    if (went_to_group)
        sigtimedwait(&same, NULL, &(struct timespec){0});
    if (!has_it_too && !supervisor->has_ended)
        kill((pid_t)supervisor->pid, number);
}

/* A full-screen program suspends itself alone, and the shell takes the terminal back only if we
 * stop too. Its `fg` then continues us both. */
static void stop_too(int number)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (number == SIGTSTP && tcgetpgrp(terminal) == getpgrp())
        raise(SIGTSTP);
    jp_close(&terminal);
}

static void collect_status(struct jp_supervisor *supervisor)
{
    int status;
    if (supervisor->has_ended || waitpid((pid_t)supervisor->pid, &status, WNOHANG | WUNTRACED) <= 0)
        return;
    if (WIFSTOPPED(status)) {
        stop_too(WSTOPSIG(status));
        return;
    }
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    supervisor->has_ended = true;
    supervisor->ending = (struct jp_ending){number ? 128 + number : WEXITSTATUS(status), number,
                                            number == SIGINT && supervisor->saw_terminal_interrupt};
}

bool jp_supervisor_is_done(struct jp_supervisor *supervisor)
{
    struct signalfd_siginfo received;
    while (read(supervisor->fd, &received, sizeof received) == sizeof received)
        handle_signal(supervisor, &received);
    if (supervisor->is_launched)
        collect_status(supervisor);
    else if (!jp_is_running(supervisor->pid))
        supervisor->has_ended = true;
    return supervisor->has_ended;
}

void jp_supervisor_end_command(struct jp_supervisor *supervisor, const struct jp_follower *follower)
{
    if (jp_supervisor_is_done(supervisor) || !supervisor->is_launched)
        return;
    jp_follower_signal(follower, SIGTERM);
    uint64_t deadline = jp_now() + GRACE;
    while (!jp_supervisor_is_done(supervisor) || jp_follower_signal(follower, 0)) {
        /* A command that has changed its user cannot be ended by us. */
        if (jp_now() > deadline && jp_follower_signal(follower, SIGKILL) == 0)
            break;
        poll(&(struct pollfd){supervisor->fd, POLLIN, 0}, 1, 10);
    }
    supervisor->ending = (struct jp_ending){0};
}

void jp_supervisor_close(struct jp_supervisor *supervisor)
{
    jp_witness_end(&supervisor->witness);
    jp_close(&supervisor->fd);
}
