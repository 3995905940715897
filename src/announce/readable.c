#include "announce/readable.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No page is smaller. */
#define PAGE_MASK ((uintptr_t)4095)

/* The last byte of some recent ranges: a few recompilers, or one with near and far code, fill their
 * caches side by side. */
static uintptr_t trails[4];

/* The kernel copies a new signal mask in before it looks at `how`, so an invalid `how` changes
 * nothing and leaves only the answer. No sandbox that allows threads forbids this call. */
static bool probe(uintptr_t page)
{
    return page &&
           (syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == 0 || errno != EFAULT);
}

static uintptr_t *trail_before(uintptr_t first)
{
    for (uintptr_t *trail = trails; trail < trails + JP_LENGTH(trails); trail++)
        if (*trail && first > *trail && first - 1 <= (*trail | PAGE_MASK))
            return trail;
    return NULL;
}

/* Before every call at a JIT's usual pace. In a burst, before the first 16 and then once a
 * millisecond. The blocks of one call share their time. */
static void expire_trails(uint64_t now)
{
    static uint64_t paid_until, last_call;
    if (now != last_call && paid_until < now + 16 * JP_MILLISECOND) {
        paid_until = JP_MAX(paid_until, now) + JP_MILLISECOND;
        memset(trails, 0, sizeof trails);
    }
    last_call = now;
}

bool jp_readable(const void *start, size_t size, uint64_t now)
{
    static unsigned oldest;
    uintptr_t first = (uintptr_t)start, last = first + size - 1;
    if (last < first)
        return false;
    expire_trails(now);
    uintptr_t *trail = trail_before(first);
    uintptr_t known = trail ? *trail | PAGE_MASK : (first & ~PAGE_MASK) - 1;
    for (; known != (last | PAGE_MASK); known += PAGE_MASK + 1) {
        if (!probe(known + 1)) {
            memset(trails, 0, sizeof trails);
            return false;
        }
    }
    *(trail ? trail : &trails[oldest++ % JP_LENGTH(trails)]) = last;
    return true;
}
