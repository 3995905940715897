#include "profile/stutter.h"

static bool share_a_process(const struct jp_profile *profile, uint32_t a, uint32_t b)
{
    const struct jp_thread *first = &profile->threads.items[a],
                           *second = &profile->threads.items[b];
    return first->run == second->run && first->pid == second->pid;
}

static void list_frames(struct jp_stutter *stutter, const struct jp_profile *profile)
{
    struct jp_table last_marks = {0}; /* by run and process */
    JP_EACH (mark, &profile->marks) {
        if (mark->kind != JP_MARK_FRAME)
            continue;
        const struct jp_thread *thread = &profile->threads.items[mark->thread];
        uint32_t last = jp_table_get(&last_marks, thread->run, thread->pid);
        jp_must(jp_table_set(&last_marks, thread->run, thread->pid,
                             (uint32_t)(mark - profile->marks.items)));
        if (last == JP_NONE)
            continue;
        const struct jp_profile_mark *start = &profile->marks.items[last];
        JP_PUSH(&stutter->frames,
                (struct jp_guest_frame){start->frame + 1, start->time, mark->time - start->time,
                                        mark->thread, .function = JP_NONE});
    }
    jp_table_free(&last_marks);
}

static void add_marks(struct jp_guest_frame *frame, const struct jp_profile *profile)
{
    uint64_t end = frame->start + frame->duration;
    JP_EACH (mark, &profile->marks) {
        uint64_t mark_end = jp_range_end(mark->time, mark->duration);
        if (mark->time >= end || mark_end < frame->start ||
            !share_a_process(profile, mark->thread, frame->thread))
            continue;
        if (mark->kind == JP_MARK_COMPILE) {
            frame->compiles++;
            frame->compile_time += JP_MIN(mark_end, end) - JP_MAX(mark->time, frame->start);
        } else if (mark->kind == JP_MARK_FLUSH && frame->flushes++ == 0) {
            frame->flush_reason = mark->reason;
        } else if (mark->kind == JP_MARK_INVALIDATE && frame->invalidations++ == 0) {
            frame->invalidation_reason = mark->reason;
        }
    }
}

/* Adds the time of a thread's samples in a period to `times`, by function, and returns all of it.
 */
static uint64_t add_samples(const struct jp_profile *profile, uint32_t thread, uint64_t start,
                            uint64_t end, uint64_t *times)
{
    uint64_t all = 0;
    JP_EACH (sample, &profile->samples) {
        const struct jp_profile_counter *counter = &profile->counters.items[sample->counter];
        if (sample->time < start || sample->time >= end || sample->thread != thread ||
            !(counter->flags & JP_COUNTER_TIME) || sample->activity == JP_ACTIVITY_WAITING)
            continue;
        uint64_t time = sample->weight * counter->period;
        uint32_t guest = jp_sample_guest(profile, sample);
        all += time;
        if (sample->activity != JP_ACTIVITY_COMPILING)
            times[jp_node_place(profile, guest != JP_NONE ? guest : sample->stack)->function] +=
                time;
    }
    return all;
}

static void blame_function(struct jp_guest_frame *frame, const struct jp_profile *profile,
                           size_t frame_count)
{
    uint64_t *overall = jp_alloc(profile->functions.count, sizeof *overall);
    uint64_t *here = jp_alloc(profile->functions.count, sizeof *here);
    add_samples(profile, frame->thread, 0, UINT64_MAX, overall);
    frame->sampled_time =
        add_samples(profile, frame->thread, frame->start, frame->start + frame->duration, here);
    uint64_t greatest_excess = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        uint64_t usual = overall[i] / frame_count;
        if (here[i] > usual + greatest_excess) {
            greatest_excess = here[i] - usual;
            frame->function = i;
            frame->function_time = here[i];
        }
    }
    free(overall);
    free(here);
}

static int compare_frames(const void *left, const void *right)
{
    const struct jp_guest_frame *a = left, *b = right;
    return a->duration != b->duration ? JP_ORDER(b->duration, a->duration)
                                      : JP_ORDER(a->start, b->start);
}

void jp_stutter_find(struct jp_stutter *stutter, const struct jp_profile *profile, size_t most)
{
    *stutter = (struct jp_stutter){0};
    list_frames(stutter, profile);
    size_t count = stutter->frames.count;
    if (count == 0)
        return;
    JP_SORT(&stutter->frames, compare_frames);
    stutter->median = stutter->frames.items[count / 2].duration;
    stutter->percentile_99 = stutter->frames.items[count / 100].duration;
    stutter->explained = JP_MIN(most, count);
    for (size_t i = 0; i < stutter->explained; i++) {
        add_marks(&stutter->frames.items[i], profile);
        blame_function(&stutter->frames.items[i], profile, count);
    }
}
