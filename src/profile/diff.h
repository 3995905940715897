/* What changed between two profiles, and which of it is more than sampling noise.
 *
 * Each row gets an exact test (profile/noise.h). Among hundreds of rows some would pass it by luck,
 * so Holm's method keeps the chance that any unchanged row is marked below JP_DIFF_RISK. */
#ifndef JP_PROFILE_DIFF_H
#define JP_PROFILE_DIFF_H

#include "base/error.h"
#include "profile/rows.h"

#define JP_DIFF_RISK 0.05

/* What a row's value is. */
enum jp_measure {
    JP_MEASURE_COST,  /* the counter's units, such as nanoseconds: for runs of equal work */
    JP_MEASURE_FRAME, /* the same for one frame of the guest */
    JP_MEASURE_SHARE, /* percent of the run's samples */
};

/* In the order of the enum. */
#define JP_MEASURES "cost|frame|share"

/* Indexes into every pair below. */
enum {
    JP_OLD,
    JP_NEW,
    JP_SIDES
};

struct jp_diff_options {
    enum jp_grouping grouping;
    enum jp_measure measure;
    bool inclusive;      /* count a row's total instead of its self */
    const char *counter; /* NULL: the first of the old profile */
};

struct jp_diff_row {
    struct jp_span name, module, tier; /* borrowed from the profiles */
    enum jp_kind kind;
    uint64_t samples[JP_SIDES];
    double value[JP_SIDES];
    double change; /* new value minus old */
    double margin; /* about how large a change sampling alone could make */
    double p;      /* adjusted for the number of rows */
    bool significant;
};

struct jp_diff {
    struct jp_diff_options options;
    const struct jp_profile *profiles[JP_SIDES];
    const struct jp_profile_counter *counters[JP_SIDES];
    uint64_t frames[JP_SIDES];
    struct jp_diff_row whole;
    JP_ARRAY(struct jp_diff_row) rows; /* significant ones first, then by the size of the change */
    JP_ARRAY(char *) notes;            /* on the comparison; each profile has its own as well */
};

/* Fails if a profile has no samples, no matching counter, or no frames where they are needed. Then
 * there is nothing to free. JP_MEASURE_FRAME drops the samples outside whole frames from both
 * profiles. */
int jp_diff_make(struct jp_diff *diff, struct jp_profile *old_profile,
                 struct jp_profile *new_profile, const struct jp_diff_options *options,
                 struct jp_error *error);

/* A value or a change, in percent of the whole old run. */
double jp_diff_percent(const struct jp_diff *diff, double value);

/* The name of the side's first input. */
struct jp_span jp_diff_file(const struct jp_diff *diff, int side);

void jp_diff_free(struct jp_diff *diff);

#endif
