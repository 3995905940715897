#include "announce/readable.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No page is smaller. */
#define PAGE_MASK ((uintptr_t)4095)

/* A few recompilers, or one with near and far code, fill their caches side by side. */
static struct trail {
    uintptr_t last_byte;
    uint64_t probed_at;
} trails[4];

/* The kernel copies a new signal mask in before it looks at `how`, so an invalid `how` changes
 * nothing and leaves only the answer. No sandbox that allows threads forbids this call. */
static bool probe(uintptr_t page)
{
    return page &&
           (syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == 0 || errno != EFAULT);
}

static struct trail *trail_before(uintptr_t first, uint64_t now)
{
    for (struct trail *trail = trails; trail < trails + JP_LENGTH(trails); trail++)
        if (first > trail->last_byte && first - 1 <= (trail->last_byte | PAGE_MASK) &&
            now - trail->probed_at < JP_MILLISECOND)
            return trail;
    return NULL;
}

bool jp_readable(const void *start, size_t size, uint64_t now)
{
    static unsigned oldest;
    uintptr_t first = (uintptr_t)start, last = first + size - 1;
    if (last < first)
        return false;
    struct trail *trail = trail_before(first, now);
    uintptr_t known = trail ? trail->last_byte | PAGE_MASK : (first & ~PAGE_MASK) - 1;
    if (!trail)
        trail = &trails[oldest++ % JP_LENGTH(trails)];
    for (; known != (last | PAGE_MASK); known += PAGE_MASK + 1) {
        if (!probe(known + 1)) {
            memset(trails, 0, sizeof trails);
            return false;
        }
        trail->probed_at = now;
    }
    trail->last_byte = last;
    return true;
}
