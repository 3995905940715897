/* Rations a precaution that takes a system call; start from {0}. A JIT at its usual pace takes it
 * every time. A burst takes it the first 16 times, and then once a millisecond. */
#ifndef JP_ANNOUNCE_RATION_H
#define JP_ANNOUNCE_RATION_H

#include "base/clock.h"
#include "base/util.h"

struct jp_ration {
    uint64_t paid_until;
};

static inline bool jp_ration_take(struct jp_ration *ration, uint64_t now)
{
    if (ration->paid_until >= now + 16 * JP_MILLISECOND)
        return false;
    ration->paid_until = JP_MAX(ration->paid_until, now) + JP_MILLISECOND;
    return true;
}

#endif
