#include "profile/filter.h"

#include "base/buffer.h"

static bool matches(const struct jp_profile *profile, const struct jp_thread *thread,
                    const char *wanted)
{
    struct jp_span rest = jp_span_of(wanted);
    uint64_t tid;
    if (jp_take_decimal(&rest, &tid) && rest.size == 0)
        return tid == thread->tid;
    return strcasestr(jp_profile_text(profile, thread->name).data, wanted);
}

static int refuse_thread(const struct jp_profile *profile, const char *wanted,
                         struct jp_error *error)
{
    struct jp_buffer known = {0};
    for (size_t i = 0; i < JP_MIN(profile->threads.count, 12); i++)
        jp_put_format(&known, "%s%s (%u)", i ? ", " : "",
                      jp_profile_text(profile, profile->threads.items[i].name).data,
                      profile->threads.items[i].tid);
    int status = jp_fail(error, JITPROF_ENOENT, "no thread matches \"%s\"; there are %s%s", wanted,
                         known.size ? jp_buffer_text(&known) : "none",
                         profile->threads.count > 12 ? " and more" : "");
    jp_buffer_free(&known);
    return status;
}

static int choose_threads(const struct jp_profile *profile, const struct jp_filter *filter,
                          bool *chosen, struct jp_error *error)
{
    for (size_t i = 0; i < profile->threads.count; i++)
        chosen[i] = filter->thread_count == 0;
    for (size_t wanted = 0; wanted < filter->thread_count; wanted++) {
        bool found = false;
        for (size_t i = 0; i < profile->threads.count; i++)
            if (matches(profile, &profile->threads.items[i], filter->threads[wanted]))
                found = chosen[i] = true;
        if (!found)
            return refuse_thread(profile, filter->threads[wanted], error);
    }
    return 0;
}

static void keep_guest_frames(struct jp_profile *profile)
{
    uint32_t count = (uint32_t)profile->nodes.count;
    uint32_t *reduced = jp_alloc(count, sizeof *reduced);
    for (uint32_t i = 0; i < count; i++) {
        struct jp_node node = profile->nodes.items[i];
        reduced[i] = node.parent == JP_NONE ? JP_NONE : reduced[node.parent];
        /* A cut above the outermost guest frame may hide guest callers, or only native ones. */
        enum jp_kind kind = jp_node_function(profile, i)->kind;
        if (kind == JP_KIND_GUEST || kind == JP_KIND_CUT)
            reduced[i] = jp_profile_node(profile, reduced[i], node.place);
    }
    uint32_t others[JP_ACTIVITIES];
    for (enum jp_activity activity = 0; activity < JP_ACTIVITIES; activity++) {
        char *name = jp_format("[%s]", jp_activity_name(activity));
        enum jp_kind kind = activity == JP_ACTIVITY_KERNEL ? JP_KIND_KERNEL : JP_KIND_NATIVE;
        others[activity] =
            jp_profile_node(profile, JP_NONE, jp_profile_symbolic_place(profile, name, kind));
        free(name);
    }
    JP_EACH (sample, &profile->samples) {
        uint32_t guest = jp_sample_guest(profile, sample);
        if (guest != JP_NONE)
            sample->stack = reduced[guest];
        else if (!jp_node_place(profile, sample->stack)->gap ||
                 sample->activity != JP_ACTIVITY_UNKNOWN)
            sample->stack = others[sample->activity];
        else
            sample->stack =
                jp_profile_node(profile, JP_NONE, profile->nodes.items[sample->stack].place);
    }
    free(reduced);
}

static void keep_chosen(struct jp_profile *profile, const struct jp_filter *filter,
                        const bool *chosen)
{
    size_t kept = 0;
    JP_EACH (sample, &profile->samples) {
        if (chosen[sample->thread] && sample->time >= filter->from &&
            sample->time < filter->until) {
            profile->samples.items[kept++] = *sample;
        } else {
            profile->counters.items[sample->counter].samples -= sample->weight;
            profile->counters.items[sample->counter].excluded += sample->weight;
        }
    }
    profile->samples.count = kept;
    /* Marks of other threads stay: a frame may be slow because of what another thread compiled. */
    kept = 0;
    JP_EACH (mark, &profile->marks)
        if (mark->time >= filter->from && mark->time < filter->until)
            profile->marks.items[kept++] = *mark;
    profile->marks.count = kept;
}

int jp_profile_filter(struct jp_profile *profile, const struct jp_filter *filter,
                      struct jp_error *error)
{
    bool *chosen = jp_alloc(profile->threads.count, sizeof *chosen);
    int status = choose_threads(profile, filter, chosen, error);
    if (status == 0 && (filter->thread_count || filter->from || filter->until != UINT64_MAX))
        keep_chosen(profile, filter, chosen);
    if (status == 0 && filter->guest_only)
        keep_guest_frames(profile);
    free(chosen);
    return status;
}
