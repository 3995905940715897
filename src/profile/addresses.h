/* A profile's samples, added up by the address at which they were taken. */
#ifndef JP_PROFILE_ADDRESSES_H
#define JP_PROFILE_ADDRESSES_H

#include "profile/profile.h"

struct jp_address_options {
    uint64_t bucket_size; /* bytes of code in a row; at least 1 */
    bool by_guest;        /* code that has a guest address goes by that */
    bool in_order;        /* of address; otherwise the hottest first, by each counter in turn */
    const char *focus;    /* optional: keep only functions and blocks with this in their name */
};

/* A bucket that two blocks or functions shared, at once or in turn, is a row for each. */
struct jp_address_row {
    uint64_t address; /* where the bucket starts; 0 if the samples have none */
    bool is_guest;    /* whether that is a guest address */
    bool in_kernel;   /* the samples were in the kernel, which the thread had entered here */
    uint32_t place;   /* the lowest that was sampled */
    uint64_t samples[JP_COUNTER_LIMIT];
};

struct jp_address_rows {
    JP_ARRAY(struct jp_address_row) list;
};

void jp_address_rows_make(struct jp_address_rows *rows, const struct jp_profile *profile,
                          const struct jp_address_options *options);

/* The name of a place's block; of its function, if that is native or it is in no block. */
struct jp_span jp_place_symbol(const struct jp_profile *profile, const struct jp_place *place);

#endif
