/* What claims.c builds and claims_find.c searches. */
#ifndef JP_PROFILE_CLAIMS_INTERNAL_H
#define JP_PROFILE_CLAIMS_INTERNAL_H

#include "profile/claims.h"
#include "profile/precedence.h"

struct jp_claim {
    uint64_t time;     /* the block had arrived by then */
    uint64_t earliest; /* and not before then */
    uint64_t end;      /* when it was removed; UINT64_MAX if it never was */
    uint64_t base;
    struct jp_block *block;
};

/* The claims on one address of one process, in order of time for each source. */
struct jp_history {
    JP_ARRAY(struct jp_claim) by_source[JP_SOURCES];
};

struct jp_watch {
    uint64_t address;
    uint32_t process;
    /* The one site there, whose visits tell which claims matter. JP_NONE where all may: for several
     * sites, for a child's inherited code, or for the source of a move. */
    uint32_t site;
    struct jp_history *history; /* NULL until the first claim */
};

struct jp_claims {
    struct jp_sink sink;
    const struct jp_trace *trace;
    struct jp_visits visits;
    JP_ARRAY(struct jp_watch) watches; /* by process, then by address */
    size_t *first_watch;               /* by process, and one more for the end */
    JP_ARRAY(struct jp_seen_move) moves;
    size_t last_found; /* among the watches of some process */
    bool is_replay;
    uint64_t ordinal;
};

/* NULL if the address is not watched. */
const struct jp_watch *jp_claims_watch(const struct jp_claims *claims, uint32_t process,
                                       uint64_t address);

#endif
