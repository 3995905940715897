#include "sample/timers.h"

#include "base/clock.h"
#include "base/table.h"
#include "sample/signal_handler.h"

#include <sys/syscall.h>
#include <unistd.h>

static struct sigaction displaced;

/* To ignore SIGURG is to leave it as it is by default. */
static bool is_free(int number)
{
    struct sigaction old;
    return sigaction(number, NULL, &old) == 0 &&
           (old.sa_handler == SIG_DFL || (old.sa_handler == SIG_IGN && number == SIGURG));
}

bool jp_harmless_signal_is_free(void)
{
    return is_free(SIGURG);
}

static bool try_claim(int number)
{
    struct sigaction action = {.sa_sigaction = jp_signal_handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    return is_free(number) && sigaction(number, &action, &displaced) == 0;
}

/* SIGURG comes first because it is ignored by default: it cannot kill a host that resets every
 * handler. SIGPROF is left to the profilers that runtimes have built in. */
int jp_signal_claim(void)
{
    if (try_claim(SIGURG))
        return SIGURG;
    for (int number = SIGRTMAX - 4; number > SIGRTMIN; number--)
        if (try_claim(number))
            return number;
    return 0;
}

bool jp_signal_is_ours(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_sigaction == jp_signal_handler;
}

void jp_signal_release(int number)
{
    if (jp_signal_is_ours(number)) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        sigaction(number, &displaced, NULL);
    }
}

/* As pthread_getcpuclockid makes it, which would need a pthread_t. */
static clockid_t cpu_clock_of(uint32_t tid)
{
    return (clockid_t)(~tid << 3 | 6);
}

uint64_t jp_thread_cpu_time(uint32_t tid)
{
    return jp_clock(cpu_clock_of(tid));
}

/* The system calls are made directly, because older C libraries keep them in librt. */
bool jp_timer_create(struct jp_timer *timer, uint32_t tid, int signal, uint64_t period)
{
    struct {
        union sigval value;
        int signal, notify, tid, padding[11];
    } event = {{.sival_int = (int)tid}, signal, SIGEV_THREAD_ID, (int)tid, {0}};
    /* A random phase gives a thread that lives for less than a period its fair chance. */
    *timer = (struct jp_timer){-1, 1 + jp_hash_mix(jp_now(), tid) % period};
    int id = -1;
    if (syscall(SYS_timer_create, cpu_clock_of(tid), &event, &id) != 0)
        return false;
    timer->id = id;
    return true;
}

void jp_timer_run(struct jp_timer *timer, uint64_t period)
{
    struct itimerspec wanted = {jp_timespec(period), jp_timespec(period ? timer->left : 0)}, old;
    if (timer->id >= 0 && syscall(SYS_timer_settime, timer->id, 0, &wanted, &old) == 0 &&
        jp_nanoseconds(old.it_value))
        timer->left = jp_nanoseconds(old.it_value);
}

void jp_timer_delete(struct jp_timer *timer)
{
    if (timer->id >= 0)
        syscall(SYS_timer_delete, timer->id);
    timer->id = -1;
}
