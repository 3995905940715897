/* The parts of the text report around its table. */
#include "view/report.h"

#include "base/clock.h"
#include "profile/quality.h"

#include <inttypes.h>
#include <math.h>

#define BAR_WIDTH 40
#define COMMAND_SHOWN 200

enum jp_style jp_kind_style(enum jp_kind kind)
{
    static const enum jp_style styles[JP_KINDS] = {
        [JP_KIND_GUEST] = JP_STYLE_GREEN,     [JP_KIND_STUB] = JP_STYLE_CYAN,
        [JP_KIND_DISPATCHER] = JP_STYLE_BLUE, [JP_KIND_KERNEL] = JP_STYLE_MAGENTA,
        [JP_KIND_UNNAMED] = JP_STYLE_YELLOW,  [JP_KIND_AMBIGUOUS] = JP_STYLE_YELLOW,
        [JP_KIND_CUT] = JP_STYLE_DIM};
    return styles[kind];
}

static void print_title(const char *title, FILE *out)
{
    bool colour = jp_wants_colour(out);
    fprintf(out, "%s%s%s", jp_style_code(colour, JP_STYLE_BOLD), title,
            jp_style_code(colour, JP_STYLE_PLAIN));
}

static void print_counter(const struct jp_profile *profile,
                          const struct jp_profile_counter *counter, FILE *out)
{
    fprintf(out, "  %s samples of ", jp_grouped(counter->samples).text);
    jp_print_text(out, jp_profile_text(profile, counter->name));
    if (counter->flags & JP_COUNTER_TIME && counter->period) {
        fprintf(out, " at %s Hz",
                jp_grouped((JP_SECOND + counter->period / 2) / counter->period).text);
        if (counter->counted)
            fprintf(out, " (achieved: %s Hz over %s)", jp_grouped(jp_achieved_rate(counter)).text,
                    jp_duration(counter->counted).text);
    } else if (counter->period) {
        fprintf(out, ", one in %s", jp_grouped(counter->period).text);
        if (counter->counted)
            fprintf(out, " of the %s counted", jp_grouped(counter->counted).text);
    }
    fputc('\n', out);
}

void jp_print_heading(const struct jp_profile *profile, FILE *out)
{
    bool colour = jp_wants_colour(out);
    JP_EACH (run, &profile->runs) {
        struct jp_span command = jp_profile_text(profile, run->command ? run->command : run->file);
        fputs(jp_style_code(colour, JP_STYLE_BOLD), out);
        jp_print_text(out, jp_span_head(command, COMMAND_SHOWN));
        fprintf(out, "%s%s\n  %s", command.size > COMMAND_SHOWN ? "..." : "",
                jp_style_code(colour, JP_STYLE_PLAIN), jp_duration(run->duration).text);
        if (run->engine) {
            fputs(", engine: ", out);
            jp_print_text(out, jp_profile_text(profile, run->engine));
        }
        fputc('\n', out);
    }
    JP_EACH (counter, &profile->counters)
        print_counter(profile, counter, out);
    fputc('\n', out);
}

void jp_print_overview(const struct jp_profile *profile, FILE *out)
{
    static const enum jp_style styles[JP_ACTIVITIES] = {
        JP_STYLE_GREEN, JP_STYLE_CYAN,    JP_STYLE_BLUE, JP_STYLE_RED,
        JP_STYLE_PLAIN, JP_STYLE_MAGENTA, JP_STYLE_DIM,  JP_STYLE_YELLOW};
    struct jp_quality quality = jp_quality_of(profile);
    if (quality.samples == 0)
        return;
    print_title("Overview\n", out);
    struct jp_grid grid = {0};
    jp_grid_text_column(&grid, "");
    jp_grid_number_column(&grid, "");
    jp_grid_text_column(&grid, "");
    for (enum jp_activity activity = 0; activity < JP_ACTIVITIES; activity++) {
        uint64_t weight = quality.activities[activity];
        if (weight == 0)
            continue;
        struct jp_buffer bar = {0};
        for (long left = lround(BAR_WIDTH * (double)weight / (double)quality.samples); left > 0;
             left--)
            jp_put_text(&bar, "█");
        jp_grid_add(
            &grid, JP_STYLE_PLAIN,
            jp_span_of(activity == JP_ACTIVITY_GUEST ? "guest code" : jp_activity_name(activity)));
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(jp_percent(weight, quality.samples).text));
        jp_grid_add(&grid, styles[activity], jp_buffer_span(&bar));
        jp_buffer_free(&bar);
    }
    jp_grid_print(&grid, out);
    fputc('\n', out);
}

void jp_print_code_totals(const struct jp_profile *profile, double expansion, FILE *out)
{
    const struct jp_census *census = &profile->census;
    if (census->blocks == 0)
        return;
    print_title("Generated code\n", out);
    fprintf(out, "  %s blocks in %s bytes; %s never sampled", jp_grouped(census->blocks).text,
            jp_grouped(census->bytes).text, jp_grouped(census->blocks - census->sampled).text);
    if (census->recompiles)
        fprintf(out, "; %s recompiled", jp_grouped(census->recompiles).text);
    if (expansion > 0)
        fprintf(out, "\n  %.1f host bytes per guest instruction, weighted by samples", expansion);
    fputc('\n', out);

    struct jp_grid grid = {0};
    jp_grid_number_column(&grid, "compiled");
    jp_grid_text_column(&grid, "block");
    jp_grid_text_column(&grid, "function");
    /* Twice is just a promotion to a higher tier. */
    for (size_t i = 0;
         i < JP_MIN(census->recompiled.count, 3) && census->recompiled.items[i].compiles > 2; i++) {
        const struct jp_recompiled *block = &census->recompiled.items[i];
        jp_grid_format(&grid, JP_STYLE_PLAIN, "%s times", jp_grouped(block->compiles).text);
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_profile_text(profile, block->name));
        jp_grid_add(&grid, JP_STYLE_GREEN, jp_profile_text(profile, block->function_name));
    }
    jp_grid_print(&grid, out);
    fputc('\n', out);
}

static void put_marks(struct jp_buffer *cause, const char *what, uint64_t count,
                      struct jp_span reason)
{
    if (count == 0)
        return;
    jp_put_format(cause, "; %s %s%s", jp_grouped(count).text, what,
                  count == 1       ? ""
                  : what[0] == 'f' ? "es"
                                   : "s");
    if (reason.size)
        jp_put_format(cause, " (%.*s)", JP_SPAN_ARGS(reason));
}

char *jp_frame_cause(const struct jp_profile *profile, const struct jp_stutter *stutter,
                     const struct jp_guest_frame *frame)
{
    struct jp_buffer cause = {0};
    put_marks(&cause, "flush", frame->flushes, jp_profile_text(profile, frame->flush_reason));
    if (frame->compiles)
        jp_put_format(&cause, "; %s compiling %s block%s", jp_duration(frame->compile_time).text,
                      jp_grouped(frame->compiles).text, frame->compiles == 1 ? "" : "s");
    put_marks(&cause, "invalidation", frame->invalidations,
              jp_profile_text(profile, frame->invalidation_reason));

    /* Samples say little about less than a few periods, or less than a third of the delay. */
    uint64_t period = profile->counters.count ? profile->counters.items->period : 0;
    uint64_t least =
        JP_MAX(2 * period, (frame->duration - JP_MIN(frame->duration, stutter->median)) / 3);
    if (frame->function != JP_NONE && frame->function_time >= least)
        jp_put_format(
            &cause, "; about %s in %s", jp_duration(frame->function_time).text,
            jp_profile_text(profile, profile->functions.items[frame->function].name).data);
    if (profile->samples.count && frame->duration >= frame->sampled_time + least)
        jp_put_format(
            &cause, "; about %s not running%s",
            jp_duration(frame->duration - frame->sampled_time).text,
            profile->counters.items->flags & JP_COUNTER_SEES_KERNEL ? "" : ", or in the kernel");
    char *text = jp_copy(cause.size ? jp_span_after(jp_buffer_span(&cause), 2)
                                    : jp_span_of("nothing stands out"));
    jp_buffer_free(&cause);
    return text;
}

void jp_print_frames(const struct jp_profile *profile, FILE *out)
{
    struct jp_stutter stutter;
    jp_stutter_find(&stutter, profile, JP_SLOWEST_FRAMES);
    if (stutter.frames.count == 0)
        return;
    print_title("Slowest frames", out);
    fprintf(out, " of %s (median %s, 99th percentile %s)\n", jp_grouped(stutter.frames.count).text,
            jp_duration(stutter.median).text, jp_duration(stutter.percentile_99).text);
    struct jp_grid grid = {0};
    jp_grid_number_column(&grid, "frame");
    jp_grid_number_column(&grid, "at");
    jp_grid_number_column(&grid, "took");
    jp_grid_text_column(&grid, "cause");
    for (size_t i = 0; i < stutter.explained; i++) {
        const struct jp_guest_frame *frame = &stutter.frames.items[i];
        char *cause = jp_frame_cause(profile, &stutter, frame);
        jp_grid_format(&grid, JP_STYLE_PLAIN, "%" PRIu64, frame->number);
        jp_grid_format(&grid, JP_STYLE_DIM, "%.3f s", jp_seconds(frame->start));
        jp_grid_add(&grid, frame->duration > 2 * stutter.median ? JP_STYLE_RED : JP_STYLE_PLAIN,
                    jp_span_of(jp_duration(frame->duration).text));
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(cause));
        free(cause);
    }
    jp_grid_print(&grid, out);
    fputc('\n', out);
    free(stutter.frames.items);
}
