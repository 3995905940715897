#include "announce/lock.h"

#include "base/clock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_POLL JP_MICROSECOND
#define OVERDUE_AFTER (16 * JP_MICROSECOND)
#define NAP_AFTER (100 * JP_MICROSECOND)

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

/* Ever more rarely, since each look takes the lock's cache line from its holder. */
static bool poll_politely(struct jp_lock *lock, uint64_t start)
{
    for (uint64_t delay = FIRST_POLL; delay <= OVERDUE_AFTER; delay *= 4) {
        while (jp_now() - start < delay)
            relax();
        if (!__atomic_load_n(&lock->overdue, __ATOMIC_RELAXED) && try_lock(lock))
            return true;
    }
    return false;
}

bool jp_lock_wait(struct jp_lock *lock, uint64_t patience)
{
    uint64_t start = jp_now();
    if (poll_politely(lock, start))
        return true;
    int saved_errno = errno;
    __atomic_fetch_add(&lock->overdue, 1, __ATOMIC_RELAXED);
    bool locked;
    for (uint64_t waited; !(locked = try_lock(lock)) && (waited = jp_now() - start) < patience;) {
        struct timespec nap = jp_timespec(JP_MIN(waited / 8, JP_MILLISECOND));
        /* Unlike nanosleep(), it is no point of cancellation. */
        if (waited > NAP_AFTER)
            syscall(SYS_nanosleep, &nap, NULL);
        else
            relax();
    }
    __atomic_fetch_sub(&lock->overdue, 1, __ATOMIC_RELAXED);
    errno = saved_errno;
    return locked;
}
