/* The slowest frames of the guest, and what made them slow. */
#include "view/report.h"

#include "base/clock.h"
#include "profile/counters.h"

#include <inttypes.h>

/* One of the things that made a frame slow. */
struct cause {
    uint64_t time;
    char *text; /* NULL if it does not apply */
};

/* Frees the parts, of which any may be NULL. NULL if all are. */
static char *join(char *const *parts, size_t count)
{
    struct jp_buffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        if (parts[i])
            jp_put_format(&joined, "%s%s", joined.size ? "; " : "", parts[i]);
        free(parts[i]);
    }
    char *text = joined.size ? jp_copy(jp_buffer_span(&joined)) : NULL;
    jp_buffer_free(&joined);
    return text;
}

static char *describe_marks(const char *one, const char *many, uint64_t count,
                            struct jp_span reason)
{
    if (count == 0)
        return NULL;
    return jp_format("%s %s%s%.*s%s", jp_grouped(count).text, count == 1 ? one : many,
                     reason.size ? " (" : "", JP_SPAN_ARGS(reason), reason.size ? ")" : "");
}

/* Flushes and invalidations take no time of their own, and go with the compiling that follows. */
static struct cause compiling_in(const struct jp_profile *profile,
                                 const struct jp_guest_frame *frame)
{
    bool matters = frame->compile_time >= JP_MAX(50 * JP_MICROSECOND, frame->duration / 50);
    char *parts[] = {
        describe_marks("flush", "flushes", frame->flushes,
                       jp_profile_text(profile, frame->flush_reason)),
        matters ? jp_format("%s compiling %s block%s", jp_duration(frame->compile_time).text,
                            jp_grouped(frame->compiles).text, frame->compiles == 1 ? "" : "s")
                : NULL,
        describe_marks("invalidation", "invalidations", frame->invalidations,
                       jp_profile_text(profile, frame->invalidation_reason))};
    return (struct cause){frame->compile_time, join(parts, JP_LENGTH(parts))};
}

/* Fills in two: the function that took the most time, and the time spent not running. */
static void find_sampled_causes(const struct jp_profile *profile,
                                const struct jp_guest_frame *frame, struct cause *causes)
{
    const struct jp_profile_counter *clock = jp_profile_clock(profile);
    if (!clock || !clock->samples)
        return;
    /* Samples say little about less than a few periods, or less than a third of the delay. */
    uint64_t least = JP_MAX(2 * clock->period,
                            (frame->duration - JP_MIN(frame->duration, frame->usual_duration)) / 3);
    if (frame->function != JP_NONE && frame->function_time >= least)
        causes[0] = (struct cause){
            frame->function_time,
            jp_format(
                "about %s in %s", jp_duration(frame->function_time).text,
                jp_profile_text(profile, profile->functions.items[frame->function].name).data)};
    uint64_t idle = frame->duration - JP_MIN(frame->duration, frame->sampled_time);
    if (idle >= least)
        causes[1] = (struct cause){
            idle, jp_format("about %s not running%s", jp_duration(idle).text,
                            clock->flags & JP_COUNTER_SEES_KERNEL ? "" : ", or in the kernel")};
}

static int compare_causes(const void *a, const void *b)
{
    return JP_ORDER(((const struct cause *)b)->time, ((const struct cause *)a)->time);
}

char *jp_frame_cause(const struct jp_profile *profile, const struct jp_guest_frame *frame)
{
    struct cause causes[3] = {compiling_in(profile, frame)};
    find_sampled_causes(profile, frame, causes + 1);
    qsort(causes, JP_LENGTH(causes), sizeof *causes, compare_causes);
    char *text =
        join((char *[]){causes[0].text, causes[1].text, causes[2].text}, JP_LENGTH(causes));
    return text ? text : jp_format("nothing stands out");
}

char *jp_frame_origin(const struct jp_profile *profile, const struct jp_guest_frame *frame)
{
    const struct jp_thread *thread = &profile->threads.items[frame->thread];
    if (profile->runs.count == 1)
        return jp_format("process %u", thread->pid);
    return jp_format("%s, process %u",
                     jp_profile_text(profile, profile->runs.items[thread->run].file).data,
                     thread->pid);
}

void jp_print_frames(const struct jp_profile *profile, FILE *out)
{
    struct jp_stutter stutter;
    jp_stutter_find(&stutter, profile, JP_SLOWEST_FRAMES);
    if (stutter.frames.count == 0)
        return;
    jp_print_title("Slowest frames", out);
    fprintf(out, " of %s (median %s, 99th percentile %s)\n", jp_grouped(stutter.frames.count).text,
            jp_duration(stutter.median).text, jp_duration(stutter.percentile_99).text);
    struct jp_grid grid = {0};
    jp_grid_number_column(&grid, "frame");
    jp_grid_number_column(&grid, "at");
    jp_grid_number_column(&grid, "took");
    if (stutter.has_several_processes)
        jp_grid_text_column(&grid, "in");
    jp_grid_text_column(&grid, "cause");
    for (size_t i = 0; i < stutter.explained; i++) {
        const struct jp_guest_frame *frame = &stutter.frames.items[i];
        char *cause = jp_frame_cause(profile, frame);
        jp_grid_format(&grid, JP_STYLE_PLAIN, "%" PRIu64, frame->number);
        jp_grid_format(&grid, JP_STYLE_DIM, "%.3f s", jp_seconds(frame->start));
        jp_grid_add(&grid,
                    frame->duration > 2 * frame->usual_duration ? JP_STYLE_RED : JP_STYLE_PLAIN,
                    jp_span_of(jp_duration(frame->duration).text));
        if (stutter.has_several_processes) {
            char *origin = jp_frame_origin(profile, frame);
            jp_grid_add(&grid, JP_STYLE_DIM, jp_span_of(origin));
            free(origin);
        }
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(cause));
        free(cause);
    }
    jp_grid_print(&grid, out);
    fputc('\n', out);
    free(stutter.frames.items);
}
