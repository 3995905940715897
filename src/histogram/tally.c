#include "histogram/tally.h"

#include "base/clock.h"
#include "base/sized.h"
#include "histogram/counter.h"
#include "histogram/counts.h"
#include "histogram/names.h"

#include <inttypes.h>

#define PAPI_SEED 0x0DEDBEEF
#define ALL_MODES                                                                         \
    (JITPROF_HISTOGRAM_RANDOM | JITPROF_HISTOGRAM_WEIGHTED | JITPROF_HISTOGRAM_COMPRESS | \
     JITPROF_HISTOGRAM_POLLED | JITPROF_HISTOGRAM_EVENTS)

static int check_period(const char *what, uint64_t period, uint64_t least, struct jp_error *error)
{
    if (period >= least && period <= INT64_MAX)
        return 0;
    return jp_fail(error, JITPROF_EINVAL, "the %s %" PRIu64 " is not from %" PRIu64 " to 2^63 - 1",
                   what, period, least);
}

static int choose_counter(struct jp_tally *tally, const struct jitprof_histogram_event *event,
                          struct jp_error *error)
{
    if (!event->name || strlen(event->name) >= sizeof tally->name)
        return jp_fail(error, JITPROF_EINVAL, "an event needs a name of at most %d bytes",
                       JITPROF_HISTOGRAM_NAME_LIMIT);
    memcpy(tally->name, event->name, strlen(event->name));
    struct jp_counter_choice *choice = &tally->choice;
    int status = jp_counter_by_name(tally->name, choice, error);
    if (status)
        return status;
    choice->period = event->threshold;
    choice->user_only = !jp_happens_in_kernel(choice);
    if (event->mode & JITPROF_HISTOGRAM_POLLED) {
        choice->poll_interval = event->poll_interval ? event->poll_interval : JP_MILLISECOND;
        status = check_period("poll interval", choice->poll_interval, JP_CLOCK_PERIOD_LEAST, error);
    }
    bool is_timer = jp_counts_time(choice) && !choice->poll_interval;
    return status ? status
                  : check_period("threshold", event->threshold,
                                 is_timer ? JP_CLOCK_PERIOD_LEAST : 1, error);
}

static int init(struct jp_tally *tally, const struct jitprof_histogram_event *event,
                struct jp_error *error)
{
    if (event->mode & ~(uint32_t)ALL_MODES)
        return jp_fail(error, JITPROF_EINVAL, "%#x holds an unknown mode", event->mode);
    tally->rules = (struct jp_bucket_rules){event->mode, event->seed ? event->seed : PAPI_SEED,
                                            event->threshold};
    tally->blocks.scale = event->block_scale;
    int status = choose_counter(tally, event, error);
    if (status == 0 && event->region_count == 0 && event->block_scale == 0)
        status =
            jp_fail(error, JITPROF_EINVAL, "%s has neither regions nor a block scale", tally->name);
    if (status == 0 && event->block_scale)
        status = jp_check_scale(event->block_scale, error);
    return status ? status : jp_regions_init(&tally->regions, event, error);
}

int jp_tally_new(struct jp_tally **tally, const struct jitprof_histogram_event *given,
                 struct jp_error *error)
{
    struct jitprof_histogram_event event;
    *tally = NULL;
    int status = jp_sized_read(&event, sizeof event, given);
    if (status)
        return jp_fail(error, status,
                       "the event has a wrong struct_size, or fields of a newer version");
    struct jp_tally *made = calloc(1, sizeof *made);
    status = made ? init(made, &event, error) : jp_fail_memory(error);
    if (status)
        jp_tally_free(made);
    else
        *tally = made;
    return status;
}

void jp_tally_free(struct jp_tally *tally)
{
    if (!tally)
        return;
    jp_regions_free(&tally->regions);
    jp_hit_blocks_free(&tally->blocks);
    jp_sums_free(&tally->unspent);
    free(tally);
}

static void add_losses(struct jp_tally *tally, uint64_t count)
{
    tally->totals.overflows += count;
    tally->totals.lost += count;
}

static void overflow(struct jp_tally *tally, const struct jp_sample *sample, uint64_t excess,
                     const struct jp_ranges *live)
{
    struct jp_bucket bucket = {0};
    if (sample->depth) {
        uint64_t address = sample->frames[0];
        const struct jp_range *block = tally->blocks.scale ? jp_ranges_find(live, address) : NULL;
        bucket = block ? jp_hit_blocks_find(&tally->blocks, block, address)
                       : jp_regions_find(&tally->regions, address);
        if (block && !bucket.at) {
            add_losses(tally, 1 + sample->missed);
            return;
        }
    }
    for (uint64_t i = 0; i <= sample->missed; i++)
        jp_bucket_hit(bucket, &tally->rules, excess, &tally->totals);
}

static void add_poll(struct jp_tally *tally, const struct jp_event *event,
                     const struct jp_ranges *live)
{
    uint64_t *unspent = jp_sums_at(&tally->unspent, event->tid, 0);
    if (!unspent) {
        add_losses(tally, 1);
    } else if ((*unspent += event->sample.period) >= tally->rules.threshold) {
        overflow(tally, &event->sample, *unspent - tally->rules.threshold, live);
        *unspent = 0;
    }
}

void jp_tally_accept(struct jp_tally *tally, const struct jp_event *event,
                     const struct jp_ranges *live)
{
    if (event->type == JP_EVENT_TOTAL) {
        tally->counted.count += event->total.count;
        tally->counted.enabled += event->total.enabled;
        tally->counted.running += event->total.running;
    } else if (event->type == JP_EVENT_LOST && event->lost.cause == JP_LOSS_THROTTLE) {
        tally->totals.flags |= JITPROF_HISTOGRAM_THROTTLED;
    } else if (event->type == JP_EVENT_LOST) {
        add_losses(tally, event->lost.count);
    } else if (tally->choice.poll_interval) {
        add_poll(tally, event, live);
    } else {
        overflow(tally, &event->sample, 0, live);
    }
}

struct jitprof_histogram_totals jp_tally_totals(const struct jp_tally *tally)
{
    struct jitprof_histogram_totals totals = tally->totals;
    double factor = jp_multiplex_factor(tally->counted.enabled, tally->counted.running);
    totals.count = totals.raw_count = tally->counted.count;
    if (factor > 1) {
        totals.flags |= JITPROF_HISTOGRAM_MULTIPLEXED;
        totals.count = jp_scaled_count(totals.raw_count, factor);
    }
    return totals;
}

int jp_tally_check_fired(const struct jp_tally *tally, struct jp_error *error)
{
    /* A polled counter fires only if the thread runs for long enough to be looked at. */
    uint64_t period = tally->choice.poll_interval ? UINT64_MAX : tally->choice.period;
    const char *cause =
        tally->totals.overflows
            ? NULL
            : jp_counter_silence(tally->counted, period, jp_counts_time(&tally->choice));
    return cause ? jp_fail(error, JITPROF_ENOTSUP, "%s never fired: %s", tally->name, cause) : 0;
}
