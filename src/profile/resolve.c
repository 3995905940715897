#include "profile/resolve.h"

#include "profile/join.h"

/* What a node of the trace is in the profile, during a period. */
struct resolved {
    struct jp_period holds;
    uint32_t node;
    bool is_known;
};

struct resolver {
    struct jp_places *places;
    const struct jp_trace *trace;
    struct jp_profile *profile;
    struct resolved *cache; /* by node of the trace */
    uint32_t cut_place, kernel_place, unknown_place;
};

static uint32_t cut_node(const struct resolver *resolver)
{
    return jp_profile_node(resolver->profile, JP_NONE, resolver->cut_place);
}

/* A stack is at most JP_STACK_LIMIT deep. */
static const struct resolved *resolve_node(struct resolver *resolver, uint32_t index, uint64_t time)
{
    struct resolved *resolved = &resolver->cache[index];
    if (resolved->is_known && jp_period_has(resolved->holds, time))
        return resolved;
    struct jp_trace_node node = resolver->trace->nodes.items[index];
    if (node.parent == JP_NONE) {
        *resolved = (struct resolved){JP_ALWAYS, node.site ? cut_node(resolver) : JP_NONE, true};
        return resolved;
    }
    *resolved = *resolve_node(resolver, node.parent, time);
    /* A return address outside all code was no return address, nor is any beyond it. */
    if (resolved->node != JP_NONE &&
        jp_node_place(resolver->profile, resolved->node)->gap == JP_GAP_UNMAPPED)
        resolved->node = cut_node(resolver);
    struct jp_frame_places frame =
        jp_places_find(resolver->places, node.site, time, &resolved->holds);
    if (frame.inliner != JP_NONE)
        resolved->node = jp_profile_node(resolver->profile, resolved->node, frame.inliner);
    resolved->node = jp_profile_node(resolver->profile, resolved->node, frame.place);
    return resolved;
}

static bool is_cut(const struct jp_profile *profile, uint32_t node)
{
    return node != JP_NONE && profile->nodes.items[node].is_cut;
}

static void finish_sample(const struct resolver *resolver, struct jp_profile_sample *sample,
                          uint32_t node)
{
    struct jp_profile *profile = resolver->profile;
    if (sample->flags & JP_SAMPLE_KERNEL)
        node = jp_profile_node(profile, node, resolver->kernel_place);
    else if (node == JP_NONE || jp_node_function(profile, node)->kind == JP_KIND_CUT)
        node = jp_profile_node(profile, node, resolver->unknown_place);
    sample->stack = node;
    if (is_cut(profile, node))
        sample->flags |= JP_SAMPLE_CUT;
    sample->activity = (uint8_t)profile->nodes.items[node].activity;
    if (sample->flags & JP_SAMPLE_INTERPRETING && sample->activity == JP_ACTIVITY_EMULATOR)
        sample->activity = JP_ACTIVITY_GUEST;
    if (sample->flags & JP_SAMPLE_WAITING)
        sample->activity = JP_ACTIVITY_WAITING;
}

void jp_resolve_samples(struct jp_places *places)
{
    const struct jp_trace *trace = places->trace;
    struct jp_profile *profile = trace->profile;
    struct resolver resolver = {.places = places,
                                .trace = trace,
                                .profile = profile,
                                .cache = jp_alloc(trace->nodes.count, sizeof *resolver.cache)};
    resolver.cut_place = jp_profile_symbolic_place(profile, "[cut stack]", JP_KIND_CUT);
    resolver.kernel_place = jp_profile_symbolic_place(profile, "[kernel]", JP_KIND_KERNEL);
    resolver.unknown_place =
        jp_profile_symbolic_place(profile, "[unknown address]", JP_KIND_UNNAMED);
    profile->places.items[resolver.unknown_place].gap = JP_GAP_UNMAPPED;

    size_t first_block = profile->blocks.count,
           count = profile->samples.count - trace->first_sample;
    uint32_t *hosts = jp_alloc(count, sizeof *hosts);
    for (size_t i = 0; i < count; i++) {
        const struct jp_profile_sample *sample = &profile->samples.items[trace->first_sample + i];
        hosts[i] =
            resolve_node(&resolver, jp_trace_host_node(trace, sample->stack), sample->time)->node;
    }
    free(resolver.cache);

    struct jp_joiner *joiner = jp_joiner_new(trace, first_block);
    for (size_t i = 0; i < count; i++) {
        struct jp_profile_sample *sample = &profile->samples.items[trace->first_sample + i];
        if (sample->stack & JP_JOINED)
            hosts[i] = jp_join(joiner, &trace->joins.items[sample->stack & ~JP_JOINED], hosts[i],
                               sample->flags & JP_SAMPLE_GUEST_CUT, sample->time);
        finish_sample(&resolver, sample, hosts[i]);
    }
    jp_joiner_free(joiner);
    free(hosts);
}
