/* How to get from one frame to its caller: the part of DWARF's call frame information that can be
 * followed with pc, sp, fp and the link register alone. */
#ifndef JP_WALK_RULE_H
#define JP_WALK_RULE_H

#include "base/util.h"

enum jp_origin {
    JP_FROM_UNKNOWN,   /* from something that a snapshot lacks */
    JP_FROM_UNDEFINED, /* there is no such value; for the return address, no caller */
    JP_FROM_SAME,      /* the register still holds it */
    JP_FROM_SP,
    JP_FROM_FP,
    JP_FROM_TOP, /* the caller's sp, which DWARF calls the CFA */
};

/* The value is origin + offset or, where `loaded`, the word at that address plus `addend`. */
struct jp_place {
    int32_t offset;
    int16_t addend;
    uint8_t origin; /* enum jp_origin */
    bool loaded;
};

struct jp_rule {
    struct jp_place top, fp, pc;
    struct jp_place link; /* AArch64's x30, which only a signal frame keeps apart from `pc` */
    bool interrupted;     /* the caller did not call: a signal stopped it at `pc` */
};

static inline struct jp_place jp_place_at(enum jp_origin origin, int64_t offset, bool loaded)
{
    if (offset != (int32_t)offset)
        return (struct jp_place){0};
    return (struct jp_place){(int32_t)offset, 0, (uint8_t)origin, loaded};
}

/* Saved `distance` bytes below the top; 0 means still in its register. */
static inline struct jp_place jp_place_saved(int64_t distance)
{
    return distance ? jp_place_at(JP_FROM_TOP, -distance, true)
                    : (struct jp_place){.origin = JP_FROM_SAME};
}

static inline bool jp_place_is_saved(struct jp_place place)
{
    return place.origin == JP_FROM_TOP && place.loaded;
}

/* Whether fp and the return address are saved side by side, as a chain of frame pointers needs. */
static inline bool jp_rule_has_record(const struct jp_rule *rule)
{
    return jp_place_is_saved(rule->fp) && jp_place_is_saved(rule->pc) &&
           (int64_t)rule->pc.offset - rule->fp.offset == 8;
}

#endif
