#include "profile/diff.h"

#include "profile/diff_pairs.h"
#include "profile/filter.h"
#include "profile/noise.h"
#include "profile/stutter.h"

#include <inttypes.h>
#include <math.h>

/* How one side's samples become values. */
struct scale {
    double value; /* of a sample */
    /* Samples per independent observation. One that counts for several missed periods too says no
     * more about where the time went than a single one does. */
    double clump;
};

struct jp_span jp_diff_file(const struct jp_diff *diff, int side)
{
    const struct jp_profile *profile = diff->profiles[side];
    return jp_profile_text(profile, profile->runs.items[0].file);
}

static uint32_t counter_index(const struct jp_diff *diff, int side)
{
    return (uint32_t)(diff->counters[side] - diff->profiles[side]->counters.items);
}

/* The engines have their own names for CPU time. */
static const struct jp_profile_counter *find_counter(const struct jp_profile *profile,
                                                     struct jp_span name, uint32_t flags)
{
    const uint32_t clock = JP_COUNTER_TIME | JP_COUNTER_WALL;
    const struct jp_profile_counter *same_clock = NULL;
    for (size_t i = profile->counters.count; i-- > 0;) {
        const struct jp_profile_counter *counter = &profile->counters.items[i];
        if (jp_span_equal(jp_profile_text(profile, counter->name), name))
            return counter;
        if (flags & JP_COUNTER_TIME && (counter->flags & clock) == (flags & clock))
            same_clock = counter;
    }
    return same_clock;
}

static int choose_counters(struct jp_diff *diff, struct jp_error *error)
{
    const struct jp_profile *old_profile = diff->profiles[JP_OLD];
    struct jp_span name = jp_span_of(diff->options.counter);
    if (!name.size && old_profile->counters.count)
        name = jp_profile_text(old_profile, old_profile->counters.items[0].name);
    uint32_t flags = 0;
    for (int side = 0; side < JP_SIDES; side++) {
        const struct jp_profile_counter *counter = find_counter(diff->profiles[side], name, flags);
        if (!counter || !counter->samples)
            return jp_fail(error, JITPROF_EINVAL, "%.*s has no samples%s%.*s to compare",
                           JP_SPAN_ARGS(jp_diff_file(diff, side)), name.size ? " of " : "",
                           JP_SPAN_ARGS(name));
        diff->counters[side] = counter;
        flags = counter->flags;
    }
    return 0;
}

/* Start-up is no part of any frame, and would weigh more in the shorter run. */
static void keep_whole_frames(struct jp_profile *profile, struct jp_stutter *stutter)
{
    struct jp_filter filter = {.from = UINT64_MAX};
    JP_EACH (frame, &stutter->frames) {
        filter.from = JP_MIN(filter.from, frame->start);
        filter.until = JP_MAX(filter.until, frame->start + frame->duration + 1);
    }
    jp_profile_filter(profile, &filter, NULL);
}

static int find_frames(struct jp_diff *diff, struct jp_profile *profile, int side,
                       struct jp_error *error)
{
    struct jp_stutter stutter;
    jp_stutter_find(&stutter, profile, 0);
    bool per_frame = diff->options.measure == JP_MEASURE_FRAME;
    diff->frames[side] = stutter.frames.count;
    if (per_frame && stutter.frames.count)
        keep_whole_frames(profile, &stutter);
    JP_ARRAY_FREE(&stutter.frames);
    if (per_frame && !diff->frames[side])
        return jp_fail(error, JITPROF_EINVAL, "%.*s has no frame marks, so no cost per frame",
                       JP_SPAN_ARGS(jp_diff_file(diff, side)));
    return 0;
}

static struct scale scale_of(const struct jp_diff *diff, int side)
{
    const struct jp_profile *profile = diff->profiles[side];
    const struct jp_profile_counter *counter = diff->counters[side];
    double weights = 0;
    double squares = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct jp_profile_sample *sample = &profile->samples.items[i];
        /* A waiting thread was where it was seen for all of the periods. */
        if (sample->counter == counter_index(diff, side) && !(sample->flags & JP_SAMPLE_WAITING)) {
            weights += sample->weight;
            squares += (double)sample->weight * sample->weight;
        }
    }
    double period = counter->period ? (double)counter->period
                                    : fmax(1, (double)counter->sampled / (double)counter->taken);
    double value = diff->options.measure == JP_MEASURE_SHARE   ? 100 / (double)counter->samples
                   : diff->options.measure == JP_MEASURE_FRAME ? period / (double)diff->frames[side]
                                                               : period;
    return (struct scale){value, weights > 0 ? squares / weights : 1};
}

static void add_rows(struct jp_diff *diff, struct jp_profile *profile, int side)
{
    struct jp_rows rows;
    jp_rows_make_comparable(&rows, profile, diff->options.grouping);
    JP_EACH (row, &rows.list) {
        struct jp_counts counts = row->counts[counter_index(diff, side)];
        struct jp_diff_row added = {.name = jp_profile_text(profile, row->name),
                                    .module = jp_profile_text(profile, row->module),
                                    .tier = jp_profile_text(profile, row->tier),
                                    .kind = row->kind};
        added.samples[side] = diff->options.inclusive ? counts.total : counts.self;
        if (added.samples[side])
            JP_PUSH(&diff->rows, added);
    }
    jp_rows_free(&rows);
}

static uint64_t observations(uint64_t samples, struct scale scale)
{
    return (uint64_t)round((double)samples / scale.clump);
}

static double p_value_of(const struct jp_diff *diff, const struct scale *scales, uint64_t before,
                         uint64_t after)
{
    if (diff->options.measure == JP_MEASURE_SHARE)
        return jp_compare_shares(before, observations(diff->whole.samples[JP_OLD], scales[JP_OLD]),
                                 after, observations(diff->whole.samples[JP_NEW], scales[JP_NEW]));
    return jp_compare_rates(before, after,
                            scales[JP_OLD].value * scales[JP_OLD].clump /
                                (scales[JP_NEW].value * scales[JP_NEW].clump));
}

/* Leaves one standard deviation in `margin`, and the row's own p-value in `p`. Returns whether the
 * row has enough samples to be significant however they were split; others need no share of the
 * risk. */
static bool test_row(const struct jp_diff *diff, const struct scale *scales,
                     struct jp_diff_row *row)
{
    double variance = 0;
    for (int side = 0; side < JP_SIDES; side++) {
        double samples = (double)row->samples[side];
        row->value[side] = samples * scales[side].value;
        double rest = diff->options.measure == JP_MEASURE_SHARE ? 1 - row->value[side] / 100 : 1;
        variance += row->value[side] * scales[side].value * scales[side].clump * fmax(rest, 0);
    }
    row->change = row->value[JP_NEW] - row->value[JP_OLD];
    row->margin = sqrt(variance);
    uint64_t before = observations(row->samples[JP_OLD], scales[JP_OLD]);
    uint64_t after = observations(row->samples[JP_NEW], scales[JP_NEW]);
    row->p = p_value_of(diff, scales, before, after);
    return p_value_of(diff, scales, before + after, 0) <= JP_DIFF_RISK ||
           p_value_of(diff, scales, 0, before + after) <= JP_DIFF_RISK;
}

static int by_p(const void *left, const void *right)
{
    return JP_ORDER((*(struct jp_diff_row *const *)left)->p,
                    (*(struct jp_diff_row *const *)right)->p);
}

static void test_rows(struct jp_diff *diff)
{
    const struct scale scales[JP_SIDES] = {scale_of(diff, JP_OLD), scale_of(diff, JP_NEW)};
    JP_ARRAY(struct jp_diff_row *) family = {0};
    for (size_t i = 0; i <= diff->rows.count; i++) {
        struct jp_diff_row *row = i < diff->rows.count ? &diff->rows.items[i] : &diff->whole;
        if (test_row(diff, scales, row))
            JP_PUSH(&family, row);
        else
            row->p = 1;
    }
    JP_SORT(&family, by_p);
    double adjusted = 0;
    for (size_t i = 0; i < family.count; i++) {
        struct jp_diff_row *row = family.items[i];
        row->p = adjusted = fmin(1, fmax(adjusted, row->p * (double)(family.count - i)));
        row->significant = row->p <= JP_DIFF_RISK;
    }
    double deviations = jp_deviations_for(JP_DIFF_RISK / (double)JP_MAX(family.count, 1));
    diff->whole.margin *= deviations;
    JP_EACH (row, &diff->rows)
        row->margin *= deviations;
    JP_ARRAY_FREE(&family);
}

static int by_interest(const void *left, const void *right)
{
    const struct jp_diff_row *a = left;
    const struct jp_diff_row *b = right;
    if (a->significant != b->significant)
        return JP_ORDER(b->significant, a->significant);
    int order = JP_ORDER(fabs(b->change), fabs(a->change));
    return order ? order : jp_diff_row_order(a, b);
}

static void add_notes(struct jp_diff *diff)
{
    const uint64_t *frames = diff->frames;
    uint64_t fewer = JP_MIN(frames[JP_OLD], frames[JP_NEW]);
    if (diff->options.measure == JP_MEASURE_COST && fewer &&
        JP_MAX(frames[JP_OLD], frames[JP_NEW]) > fewer + fewer / 100)
        JP_PUSH(&diff->notes,
                jp_format("The runs did different work: %" PRIu64 " frames, then %" PRIu64
                          ". Use --measure frame to compare the cost of one frame.",
                          frames[JP_OLD], frames[JP_NEW]));
    if ((diff->counters[JP_OLD]->flags ^ diff->counters[JP_NEW]->flags) & JP_COUNTER_SEES_KERNEL)
        JP_PUSH(&diff->notes, jp_format("Only one of the runs has samples from the kernel."));
    for (int side = 0; side < JP_SIDES; side++) {
        const struct jp_profile_counter *counter = diff->counters[side];
        if (counter->running < counter->enabled - counter->enabled / 100)
            JP_PUSH(&diff->notes,
                    jp_format("The counter ran for only part of %.*s, so its costs are too low. "
                              "Use --measure share.",
                              JP_SPAN_ARGS(jp_diff_file(diff, side))));
    }
}

int jp_diff_make(struct jp_diff *diff, struct jp_profile *old_profile,
                 struct jp_profile *new_profile, const struct jp_diff_options *options,
                 struct jp_error *error)
{
    *diff = (struct jp_diff){.options = *options, .profiles = {old_profile, new_profile}};
    int status = find_frames(diff, old_profile, JP_OLD, error);
    if (status == 0)
        status = find_frames(diff, new_profile, JP_NEW, error);
    if (status == 0)
        status = choose_counters(diff, error);
    if (status != 0)
        return status;
    diff->whole = (struct jp_diff_row){
        .name = jp_span_of("[whole run]"),
        .samples = {diff->counters[JP_OLD]->samples, diff->counters[JP_NEW]->samples}};
    add_rows(diff, old_profile, JP_OLD);
    add_rows(diff, new_profile, JP_NEW);
    jp_diff_pair_rows(diff, new_profile);
    test_rows(diff);
    JP_SORT(&diff->rows, by_interest);
    add_notes(diff);
    return 0;
}

double jp_diff_percent(const struct jp_diff *diff, double value)
{
    return 100 * value / diff->whole.value[JP_OLD];
}

void jp_diff_free(struct jp_diff *diff)
{
    JP_EACH (note, &diff->notes)
        free(*note);
    JP_ARRAY_FREE(&diff->notes);
    JP_ARRAY_FREE(&diff->rows);
}
