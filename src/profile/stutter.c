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
        stutter->has_several_processes |=
            stutter->frames.count &&
            !share_a_process(profile, mark->thread, stutter->frames.items->thread);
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
            frame->compiles += mark->count;
            frame->compile_time += JP_MIN(mark_end, end) - JP_MAX(mark->time, frame->start);
        } else if (mark->kind == JP_MARK_FLUSH) {
            frame->flush_reason = frame->flushes ? frame->flush_reason : mark->reason;
            frame->flushes += mark->count;
        } else if (mark->kind == JP_MARK_INVALIDATE) {
            frame->invalidation_reason =
                frame->invalidations ? frame->invalidation_reason : mark->reason;
            frame->invalidations += mark->count;
        }
    }
}

struct spent {
    uint64_t time;
    const struct jp_profile_sample *last; /* so that a recursive function counts a sample once */
    uint32_t height;                      /* the fewest frames between it and a sampled PC */
};

/* Adds a thread's samples in a period to every function on their stacks, and returns their time. */
static uint64_t add_samples(const struct jp_profile *profile, uint32_t thread, uint64_t start,
                            uint64_t end, struct spent *spent)
{
    uint64_t all = 0;
    JP_EACH (sample, &profile->samples) {
        const struct jp_profile_counter *counter = &profile->counters.items[sample->counter];
        if (sample->time < start || sample->time >= end || sample->thread != thread ||
            !(counter->flags & JP_COUNTER_TIME) || sample->activity == JP_ACTIVITY_WAITING)
            continue;
        uint64_t time = sample->weight * counter->period;
        all += time;
        uint32_t node = sample->activity == JP_ACTIVITY_COMPILING ? JP_NONE : sample->stack;
        for (uint32_t height = 0; node != JP_NONE;
             node = profile->nodes.items[node].parent, height++) {
            struct spent *function = &spent[jp_node_place(profile, node)->function];
            function->height = function->last ? JP_MIN(function->height, height) : height;
            function->time += function->last == sample ? 0 : time;
            function->last = sample;
        }
    }
    return all;
}

static uint64_t excess_of(uint64_t time, uint64_t usual)
{
    return time - JP_MIN(time, usual);
}

/* Every caller of the culprit is as far above its usual time, so the innermost is the one to name:
 * a guest function if there is one. */
static void blame_function(struct jp_guest_frame *frame, const struct jp_profile *profile,
                           const struct spent *overall, size_t frame_count)
{
    struct spent *here = jp_alloc(profile->functions.count, sizeof *here);
    frame->sampled_time =
        add_samples(profile, frame->thread, frame->start, frame->start + frame->duration, here);
    uint64_t greatest = 0, best_rank = UINT64_MAX;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        greatest = JP_MAX(greatest, excess_of(here[i].time, overall[i].time / frame_count));
    for (uint32_t i = 0; greatest && i < profile->functions.count; i++) {
        enum jp_kind kind = profile->functions.items[i].kind;
        uint64_t rank = here[i].height + (kind == JP_KIND_GUEST ? 0 : 2 * JP_STACK_LIMIT);
        if (kind != JP_KIND_CUT && rank < best_rank &&
            excess_of(here[i].time, overall[i].time / frame_count) * 3 >= greatest * 2) {
            best_rank = rank;
            frame->function = i;
            frame->function_time = here[i].time;
        }
    }
    free(here);
}

static int compare_frames(const void *left, const void *right)
{
    const struct jp_guest_frame *a = left, *b = right;
    return a->duration != b->duration ? JP_ORDER(b->duration, a->duration)
                                      : JP_ORDER(a->start, b->start);
}

/* Another run or process has a pace of its own, and is no measure for this frame. Returns how many
 * frames its process has. */
static size_t find_usual_duration(struct jp_guest_frame *frame, const struct jp_stutter *stutter,
                                  const struct jp_profile *profile)
{
    size_t count = 1, seen = 0;
    JP_EACH (other, &stutter->frames)
        count += other != frame && share_a_process(profile, other->thread, frame->thread);
    JP_EACH (other, &stutter->frames)
        if (share_a_process(profile, other->thread, frame->thread) && seen++ == count / 2)
            frame->usual_duration = other->duration;
    return count;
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
    struct spent *overall = NULL;
    for (size_t i = 0; i < stutter->explained; i++) {
        struct jp_guest_frame *frame = &stutter->frames.items[i];
        if (!overall || frame->thread != frame[-1].thread) {
            free(overall);
            overall = jp_alloc(profile->functions.count, sizeof *overall);
            add_samples(profile, frame->thread, 0, UINT64_MAX, overall);
        }
        add_marks(frame, profile);
        blame_function(frame, profile, overall, find_usual_duration(frame, stutter, profile));
    }
    free(overall);
}
