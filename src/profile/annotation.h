/* Listings of sampled code: each guest instruction with the host instructions that it became, and
 * the samples of each. Load the profile with native details to list native functions too. */
#ifndef JP_PROFILE_ANNOTATION_H
#define JP_PROFILE_ANNOTATION_H

#include "base/error.h"
#include "profile/profile.h"

/* Every pointer to these leads to one for each of the profile's counters. */
struct jp_heat {
    uint64_t self;
    uint64_t calls; /* in what the code called; under recursion, for the innermost call only */
};

static inline uint64_t jp_heat_total(struct jp_heat heat)
{
    return heat.self + heat.calls;
}

/* An instruction of the host or the guest. Its text lives as long as the listing. */
struct jp_listed {
    uint64_t address;     /* host: the offset in the block */
    struct jp_span bytes; /* empty if they were not recorded */
    struct jp_span text;  /* empty if the bytes could not be decoded */
    struct jp_span file;
    uint32_t line;         /* 0 if unknown */
    struct jp_span callee; /* its hottest, but never the kernel; or where it jumps to */
    bool is_target;        /* of a branch in the same block */
    struct jp_heat *heat;
};

/* A guest instruction and its host instructions, of which there may be none. Host code that belongs
 * to no guest instruction is a step too, in which only `guest.heat` is set. */
struct jp_step {
    bool has_guest;
    struct jp_listed guest;
    struct jp_span function; /* of the guest instruction; empty if unknown */
    size_t first_host, host_count;
};

struct jp_listing {
    const struct jp_block *block;
    uint32_t copies; /* how many sampled blocks it stands for */
    struct jp_heat *heat;
    JP_ARRAY(struct jp_step) steps;
    JP_ARRAY(struct jp_listed) host; /* in order; without bytes, only those with samples */
    struct jp_strings texts;
};

/* The samples of a profile by block and instruction. A block that was compiled again with the same
 * result counts as one, under the index of its first copy. */
struct jp_annotator {
    const struct jp_profile *profile;
    struct jp_heat *place_heat;
    uint32_t *callees;                      /* by place: a function, or JP_NONE */
    uint32_t *first_copy, *copies;          /* by block */
    JP_ARRAY(struct jp_block_place) places; /* those in blocks, by first copy and then by offset */
    JP_ARRAY(struct jp_landing) landings;   /* by start */
};

/* A sampled dispatcher, stub or cold part, which other code may jump to. */
struct jp_landing {
    uint64_t start;
    const struct jp_block *block;
};

struct jp_block_place {
    uint64_t block, offset;
    uint32_t place;
};

void jp_annotator_init(struct jp_annotator *annotator, const struct jp_profile *profile);
void jp_annotator_free(struct jp_annotator *annotator);

struct jp_selected {
    uint32_t block;      /* a first copy */
    struct jp_heat heat; /* of the part of it that was asked for */
};

/* Blocks that hold samples of one counter; the hottest first. */
struct jp_selection {
    struct jp_span title; /* borrowed from the profile or the request */
    JP_ARRAY(struct jp_selected) blocks;
};

/* The blocks of a function, with those that followed a call into it. */
struct jp_selection jp_select_function(const struct jp_annotator *annotator, uint32_t function,
                                       uint32_t counter);

/* `name` is that of a function or a block, a guest or host address in hex, a part of only one
 * function's name, or else a part of blocks' names. NULL selects the hottest function, in generated
 * code if there is any. */
int jp_select_name(const struct jp_annotator *annotator, const char *name, uint32_t counter,
                   struct jp_selection *selection, struct jp_error *error);

void jp_listing_init(struct jp_listing *listing, const struct jp_annotator *annotator,
                     uint32_t block);
void jp_listing_free(struct jp_listing *listing);

#endif
