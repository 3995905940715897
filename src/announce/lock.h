/* The library's lock; start from {0}. It is held for about as long as a futex call takes, so those
 * who wait poll and then nap, and releasing it is a plain store as a rule. Nobody starves: once a
 * thread has waited for half a millisecond, newcomers leave the lock to it. */
#ifndef JP_ANNOUNCE_LOCK_H
#define JP_ANNOUNCE_LOCK_H

#include "base/util.h"

struct jp_lock {
    _Alignas(64) uint32_t taken;
    uint32_t overdue; /* threads that have waited long */
};

/* False if `patience` nanoseconds passed first. Keeps errno. */
bool jp_lock_wait(struct jp_lock *lock, uint64_t patience);

void jp_lock_wake(struct jp_lock *lock);

static inline void jp_lock(struct jp_lock *lock)
{
    if (JP_UNLIKELY(__atomic_load_n(&lock->overdue, __ATOMIC_RELAXED) ||
                    __atomic_exchange_n(&lock->taken, 1, __ATOMIC_ACQUIRE)))
        jp_lock_wait(lock, UINT64_MAX);
}

static inline void jp_unlock(struct jp_lock *lock)
{
    __atomic_store_n(&lock->taken, 0, __ATOMIC_RELEASE);
    if (JP_UNLIKELY(__atomic_load_n(&lock->overdue, __ATOMIC_RELAXED)))
        jp_lock_wake(lock);
}

#endif
