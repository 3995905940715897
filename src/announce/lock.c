#include "announce/lock.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Longer than most calls hold the lock. To spin for longer would slow a holder on the same core. */
#define SPIN (4 * JP_MICROSECOND)
/* Each change of hands costs microseconds, as a file's state in the kernel moves between cores. */
#define OVERDUE_AFTER (400 * JP_MICROSECOND)

/* Leaves the core to its other thread, which may be the holder. */
static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ __volatile__("yield");
#endif
}

static bool try_lock(struct jp_lock *lock)
{
    return !__atomic_load_n(&lock->taken, __ATOMIC_RELAXED) &&
           !__atomic_exchange_n(&lock->taken, 1, __ATOMIC_ACQUIRE);
}

/* Sleeps if `*word` is 1. Unlike nanosleep(), it is no point of cancellation. */
static void nap(uint32_t *word, uint64_t duration)
{
    int saved_errno = errno;
    struct timespec span = jp_timespec(duration);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 1, &span);
    errno = saved_errno;
}

/* Ever more rarely, since each look takes the lock's cache line from its holder. */
static bool poll_politely(struct jp_lock *lock)
{
    uint32_t never_woken = 1;
    uint64_t start = jp_now();
    for (uint64_t delay = SPIN / 4; jp_now() - start < OVERDUE_AFTER; delay *= 4) {
        if (delay > SPIN)
            nap(&never_woken, delay);
        while (jp_now() - start < JP_MIN(delay, SPIN))
            relax();
        if (!__atomic_load_n(&lock->overdue, __ATOMIC_RELAXED) && try_lock(lock))
            return true;
    }
    return false;
}

bool jp_lock_wait(struct jp_lock *lock, uint64_t patience)
{
    if (poll_politely(lock))
        return true;
    __atomic_fetch_add(&lock->overdue, 1, __ATOMIC_RELAXED);
    uint64_t start = jp_now();
    bool locked;
    for (uint64_t waited; !(locked = try_lock(lock)) && (waited = jp_now() - start) < patience;) {
        /* jp_unlock has no barrier and may miss a sleeper, who therefore looks again by itself. */
        if (waited < SPIN)
            relax();
        else
            nap(&lock->taken, JP_MILLISECOND);
    }
    __atomic_fetch_sub(&lock->overdue, 1, __ATOMIC_RELAXED);
    return locked;
}

void jp_lock_wake(struct jp_lock *lock)
{
    syscall(SYS_futex, &lock->taken, FUTEX_WAKE_PRIVATE, 1);
}
