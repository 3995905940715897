/* The parts of the text report around its table. */
#include "view/report.h"

#include "base/clock.h"
#include "profile/counters.h"
#include "profile/quality.h"
#include "view/cells.h"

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

void jp_print_title(const char *title, FILE *out)
{
    bool colour = jp_wants_colour(out);
    fprintf(out, "%s%s%s", jp_style_code(colour, JP_STYLE_BOLD), title,
            jp_style_code(colour, JP_STYLE_PLAIN));
}

static void print_counter(const struct jp_profile *profile,
                          const struct jp_profile_counter *counter, FILE *out)
{
    uint64_t all = counter->samples + counter->excluded;
    fputs("  ", out);
    if (counter->excluded)
        fprintf(out, "%s of ", jp_grouped(counter->samples).text);
    fprintf(out, "%s sample%s of ", jp_grouped(all).text, all == 1 ? "" : "s");
    jp_print_text(out, jp_profile_text(profile, counter->name));
    if (counter->flags & JP_COUNTER_TIME && counter->period) {
        fprintf(out, " at %s Hz",
                jp_grouped((JP_SECOND + counter->period / 2) / counter->period).text);
        /* A thread that stays blocked is looked at less often, and loses nothing by it. */
        if (counter->counted && counter->flags & JP_COUNTER_WALL)
            fprintf(out, " (over %s of all threads' time)", jp_duration(counter->counted).text);
        else if (counter->counted)
            fprintf(out, " (achieved: %s Hz over %s)", jp_grouped(jp_achieved_rate(counter)).text,
                    jp_duration(counter->counted).text);
    } else if (counter->period) {
        fprintf(out, ", one in %s", jp_grouped(counter->period).text);
        double factor = jp_counter_factor(counter);
        if (counter->counted)
            fprintf(out, " of the %s%s counted", factor > 1 ? "~" : "",
                    jp_grouped(jp_scaled_count(counter->counted, factor)).text);
    }
    if (jp_counter_factor(counter) > 1)
        fprintf(out, " (multiplexed: it ran %s of the time)",
                jp_percent(counter->running, counter->enabled).text);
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
    if (profile->counters.count > 1) {
        fputs("  Sorted by ", out);
        jp_print_text(out, jp_profile_text(profile, profile->counters.items->name));
        fputs("; --event chooses another\n", out);
    }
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
    jp_print_title("Overview\n", out);
    struct jp_grid grid = {0};
    jp_grid_text_column(&grid, "");
    jp_grid_number_column(&grid, "");
    jp_grid_text_column(&grid, "");
    for (enum jp_activity activity = 0; activity < JP_ACTIVITIES; activity++) {
        uint64_t weight = quality.activities[activity];
        if (weight == 0)
            continue;
        jp_grid_add(
            &grid, JP_STYLE_PLAIN,
            jp_span_of(activity == JP_ACTIVITY_GUEST ? "guest code" : jp_activity_name(activity)));
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(jp_percent(weight, quality.samples).text));
        jp_grid_add_bar(&grid, styles[activity], weight, quality.samples, BAR_WIDTH);
    }
    jp_grid_print(&grid, out);
    fputc('\n', out);
}

void jp_print_code_totals(const struct jp_profile *profile, double expansion, FILE *out)
{
    const struct jp_census *census = &profile->census;
    if (census->blocks == 0)
        return;
    jp_print_title("Generated code\n", out);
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
