#include "announce/size_signal.h"

#include <signal.h>
#include <unistd.h>

struct jp_size_signal jp_size_signal;

static void on_signal(int number)
{
    if (__atomic_load_n(&jp_size_signal.writer, __ATOMIC_RELAXED) == syscall(SYS_gettid))
        return;
    /* A handler of the host's may pass the signal on to the one that it replaced. */
    struct sigaction current;
    if (sigaction(number, NULL, &current) == 0 && current.sa_handler == on_signal) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void jp_size_signal_catch(void)
{
    struct sigaction current, ours = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    jp_size_signal.harmless =
        sigaction(SIGXFSZ, NULL, &current) == 0 &&
        (current.sa_handler == on_signal || current.sa_handler == SIG_IGN ||
         (current.sa_handler == SIG_DFL && sigaction(SIGXFSZ, &ours, NULL) == 0));
}

void jp_size_signal_release(void)
{
    struct sigaction current;
    if (jp_size_signal.harmless && sigaction(SIGXFSZ, NULL, &current) == 0 &&
        current.sa_handler == on_signal)
        signal(SIGXFSZ, SIG_DFL);
    jp_size_signal.harmless = false;
}

static sigset_t only_the_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

/* A thread that blocks the signal would meet it later. */
void jp_size_signal_discard(void)
{
    sigset_t set = only_the_signal();
    syscall(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0}, sizeof(uint64_t));
}

long jp_size_signal_write_blocked(int fd, struct jp_span bytes)
{
    sigset_t set = only_the_signal(), before;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    long written = jp_direct_write(fd, bytes.data, bytes.size);
    if (written == -EFBIG)
        jp_size_signal_discard();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written;
}
