/* Names one site at one time, from announced code, native symbols and guest symbols. */
#ifndef JP_PROFILE_PLACES_H
#define JP_PROFILE_PLACES_H

#include "profile/claims.h"
#include "profile/inlining.h"
#include "profile/native_names.h"

/* Fill in the first four; the rest starts as {0}. */
struct jp_places {
    const struct jp_trace *trace;
    const struct jp_claims *claims;
    const struct jp_native_names *natives;
    struct jp_inlining *inlining;
    JP_ARRAY(struct jp_known_places) known;
    struct jp_table by_site;
    bool has_noted_rivals;
    uint64_t time; /* for which places are being made */
    struct jp_period guest_holds;
};

struct jp_frame_places {
    uint32_t place;
    uint32_t inliner; /* where the code is inlined, the place of its caller; else JP_NONE */
};

/* Narrows `holds` to the times at which the result is the same. */
struct jp_frame_places jp_places_find(struct jp_places *places, uint32_t site, uint64_t time,
                                      struct jp_period *holds);

void jp_places_free(struct jp_places *places);

#endif
