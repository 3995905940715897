#include "profile/visits.h"

#define EXACT_FRAMES 4

static void widen(struct jp_period *period, struct jp_period more)
{
    period->first = JP_MIN(period->first, more.first);
    period->last = JP_MAX(period->last, more.last);
}

static struct jp_period *empty_periods(size_t count)
{
    struct jp_period *periods = jp_alloc(count, sizeof *periods);
    for (size_t i = 0; i < count; i++)
        periods[i].first = UINT64_MAX;
    return periods;
}

static bool is_in_binary(const struct jp_site *site)
{
    return site->mapping && site->mapping->build_id.size;
}

/* For each node, the nearest one from there outwards that may be generated code, or JP_NONE. */
static uint32_t *link_generated(const struct jp_trace *trace)
{
    uint32_t *links = jp_alloc(trace->nodes.count, sizeof *links);
    for (uint32_t i = 0; i < trace->nodes.count; i++) {
        struct jp_trace_node node = trace->nodes.items[i];
        if (node.parent == JP_NONE)
            links[i] = JP_NONE;
        else
            links[i] = is_in_binary(&trace->sites.items[node.site]) ? links[node.parent] : i;
    }
    return links;
}

/* The first round counts each site's times. The second stores them, and notes in `beyond` when the
 * frames past the exact ones were visited. */
static void list_times(struct jp_visits *visits, const struct jp_trace *trace,
                       const uint32_t *links, struct jp_period *beyond)
{
    const struct jp_profile *profile = trace->profile;
    for (size_t i = trace->first_sample; i < profile->samples.count; i++) {
        uint64_t time = profile->samples.items[i].time;
        uint32_t node = links[jp_trace_host_node(trace, profile->samples.items[i].stack)];
        for (int frame = 0; frame < EXACT_FRAMES && node != JP_NONE; frame++) {
            size_t slot = visits->ends[trace->nodes.items[node].site]++;
            if (beyond)
                visits->times[slot] = time;
            node = links[trace->nodes.items[node].parent];
        }
        if (beyond && node != JP_NONE)
            widen(&beyond[node], (struct jp_period){time, time});
    }
}

void jp_visits_find(struct jp_visits *visits, const struct jp_trace *trace)
{
    uint32_t *links = link_generated(trace);
    visits->ends = jp_alloc(trace->sites.count, sizeof *visits->ends);
    list_times(visits, trace, links, NULL);
    size_t total = 0;
    for (size_t site = 0; site < trace->sites.count; site++) {
        size_t count = visits->ends[site];
        visits->ends[site] = total;
        total += count;
    }
    visits->times = jp_alloc(total, sizeof *visits->times);
    struct jp_period *beyond = empty_periods(trace->nodes.count);
    list_times(visits, trace, links, beyond);

    visits->periods = empty_periods(trace->sites.count);
    for (size_t i = trace->nodes.count; i-- > 0;) {
        struct jp_trace_node node = trace->nodes.items[i];
        if (node.parent == JP_NONE)
            continue;
        widen(&beyond[node.parent], beyond[i]);
        widen(&visits->periods[node.site], links[i] == i ? beyond[i] : JP_ALWAYS);
    }
    free(beyond);
    free(links);
}

bool jp_visited(const struct jp_visits *visits, uint32_t site, struct jp_period period)
{
    if (visits->periods[site].first <= period.last && visits->periods[site].last >= period.first)
        return true;
    size_t start = site ? visits->ends[site - 1] : 0, count = visits->ends[site] - start;
    const uint64_t *times = visits->times + start;
    size_t next = jp_count_below(times, count, sizeof *times, period.first);
    return next < count && times[next] <= period.last;
}

void jp_visits_free(struct jp_visits *visits)
{
    free(visits->times);
    free(visits->ends);
    free(visits->periods);
}
