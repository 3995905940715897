#include "profile/marks.h"

struct jp_compile_span {
    uint64_t sample; /* the first in it, of any thread */
    uint64_t end;
    uint32_t tid;
};

static bool join_burst(struct jp_marks *marks, struct jp_profile *profile,
                       const struct jp_profile_mark *mark)
{
    uint64_t key = (uint64_t)mark->thread << 32 | mark->reason;
    uint32_t latest = jp_table_get(&marks->bursts, key, mark->kind);
    struct jp_profile_mark *burst = latest == JP_NONE ? NULL : &profile->marks.items[latest];
    if (!burst || burst->frame != mark->frame || mark->time - burst->time >= JP_MARK_BURST) {
        jp_must(jp_table_set(&marks->bursts, key, mark->kind, (uint32_t)profile->marks.count));
        return false;
    }
    burst->count++;
    burst->duration = jp_range_end(burst->duration, mark->duration);
    burst->guest_pc = burst->guest_size = 0;
    return true;
}

void jp_marks_add(struct jp_marks *marks, struct jp_profile *profile, const struct jp_event *event,
                  uint32_t thread)
{
    const struct jp_mark *given = &event->mark;
    struct jp_profile_mark mark = {event->time,
                                   given->duration,
                                   given->kind,
                                   thread,
                                   jp_profile_string(profile, given->reason),
                                   .count = 1,
                                   given->guest_pc,
                                   given->guest_size,
                                   jp_intern(&marks->frames, event->pid, 0, 0)};
    marks->has_compiles |= mark.kind == JP_MARK_COMPILE;
    if (mark.kind == JP_MARK_FRAME)
        jp_must(jp_table_set(&marks->frames, event->pid, 0, (uint32_t)mark.frame + 1));
    else if (marks->singles++ >= JP_SINGLE_MARKS && join_burst(marks, profile, &mark))
        return;
    JP_PUSH(&profile->marks, mark);
}

void jp_marks_revisit(struct jp_marks *marks, const struct jp_profile *profile, size_t first_sample,
                      const struct jp_event *event)
{
    if (event->mark.kind != JP_MARK_COMPILE || first_sample == profile->samples.count)
        return;
    const struct jp_profile_sample *samples = profile->samples.items;
    size_t next = first_sample + jp_count_below(&samples[first_sample].time,
                                                profile->samples.count - first_sample,
                                                sizeof *samples, event->time);
    uint64_t end = jp_range_end(event->time, event->mark.duration);
    if (next < profile->samples.count && samples[next].time < end)
        JP_PUSH(&marks->sampled, (struct jp_compile_span){next, end, event->tid});
}

static int compare_spans(const void *a, const void *b)
{
    return JP_ORDER(((const struct jp_compile_span *)a)->sample,
                    ((const struct jp_compile_span *)b)->sample);
}

void jp_marks_charge(struct jp_marks *marks, struct jp_profile *profile, size_t first_sample)
{
    JP_SORT(&marks->sampled, compare_spans);
    const struct jp_compile_span *spans = marks->sampled.items;
    struct jp_table longest = {0}; /* of the spans that have begun, by tid */
    uint32_t next = 0;
    for (size_t i = first_sample; spans && i < profile->samples.count; i++) {
        for (; next < marks->sampled.count && spans[next].sample <= i; next++)
            if (spans[jp_intern(&longest, spans[next].tid, 0, next)].end < spans[next].end)
                jp_must(jp_table_set(&longest, spans[next].tid, 0, next));
        struct jp_profile_sample *sample = &profile->samples.items[i];
        uint32_t span = jp_table_get(&longest, profile->threads.items[sample->thread].tid, 0);
        if (span != JP_NONE && sample->time < spans[span].end &&
            sample->activity != JP_ACTIVITY_WAITING)
            sample->activity = JP_ACTIVITY_COMPILING;
    }
    jp_table_free(&longest);
}

void jp_marks_free(struct jp_marks *marks)
{
    jp_table_free(&marks->frames);
    jp_table_free(&marks->bursts);
    JP_ARRAY_FREE(&marks->sampled);
}
