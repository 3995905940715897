#include "view/caveats.h"

#include "profile/counters.h"
#include "view/text.h"

#define LINE_WIDTH 96
#define UNSAMPLED_PERIODS_LEAST 20
#define MAIN_GAP_PERCENT 10

/* A sentence that starts with a count of samples, unless that is 0. */
static void add(struct jp_caveats *caveats, const struct jp_quality *quality, uint64_t count,
                const char *rest)
{
    if (count)
        JP_PUSH(&caveats->list,
                jp_format("%s sample%s (%s) %s", jp_grouped(count).text, count == 1 ? "" : "s",
                          jp_percent(count, quality->samples).text, rest));
}

/* For what is normal in small amounts. */
static uint64_t if_above(uint64_t part, uint64_t whole, unsigned percent)
{
    return part > whole / 100 * percent + 1 ? part : 0;
}

static void add_gaps(struct jp_caveats *caveats, const struct jp_profile *profile,
                     const struct jp_quality *quality)
{
    add(caveats, quality, quality->gaps[JP_GAP_UNANNOUNCED],
        profile->census.blocks
            ? "ran generated code that nothing announced. A runtime that buffers its names loses "
              "the last of them unless it exits normally; with libjitprof, announce stubs too."
            : "ran generated code, but the program announced none. Make it write a perf map or a "
              "jitdump, or embed libjitprof. To attach to one that embeds it, start that with "
              "JITPROF=jitdump.");
    char *text = jp_format("ran native code without a symbol, most of all in %s. Install its debug "
                           "symbols, or pass an unstripped copy or a link map to --host-symbols.",
                           jp_profile_text(profile, quality->barest_module).data);
    add(caveats, quality, quality->gaps[JP_GAP_NO_SYMBOL], text);
    free(text);
    add(caveats, quality, quality->gaps[JP_GAP_UNMAPPED],
        "had an address in no known mapping: the record of the mapping is missing. Record again, "
        "at a lower rate if samples were lost.");
    add(caveats, quality, quality->ambiguous,
        "ran at an address that a perf map gives several names, with no way to tell which held "
        "then. A jitdump or libjitprof gives each block its time.");
}

static void add_doubts(struct jp_caveats *caveats, const struct jp_profile *profile,
                       const struct jp_quality *quality)
{
    add(caveats, quality, if_above(quality->late, quality->samples, 1),
        "got their names from a perf map only later: the runtime buffers it or writes it at exit, "
        "or it was not followed live. Code that was freed meanwhile may go by its successor's "
        "name.");
    if (quality->samples && profile->counters.items->flags & JP_COUNTER_NO_STACKS)
        return;
    add(caveats, quality, if_above(quality->cut_stacks, quality->samples, 5),
        "have a cut stack, so the totals of outer functions are too low; self times are right. "
        "Generated code can be walked if it keeps frame pointers or declares its frames.");
}

char *jp_describe_silence(const struct jp_profile *profile,
                          const struct jp_profile_counter *counter)
{
    if (counter->taken || counter->lost[JP_LOSS_OVERRUN] || counter->flags & JP_COUNTER_TIME)
        return NULL;
    const char *name = jp_profile_text(profile, counter->name).data;
    /* Some inputs have no totals. */
    if (!counter->enabled && !counter->counted)
        return jp_format("%s never fired.", name);
    const char *cause = jp_counter_silence(
        (struct jp_total){0, counter->counted, counter->enabled, counter->running}, counter->period,
        false);
    return cause ? jp_format("%s never fired: %s.", name, cause)
                 : jp_format("%s never fired: it counted %s in all, and a sample takes %s in one "
                             "thread. Give it a shorter period (-c).",
                             name, jp_grouped(counter->counted).text,
                             jp_grouped(counter->period).text);
}

static void add_missing_samples(struct jp_caveats *caveats, const struct jp_profile *profile,
                                const struct jp_quality *quality)
{
    bool is_explained = false;
    JP_EACH (counter, &profile->counters) {
        char *silence = jp_describe_silence(profile, counter);
        if (silence)
            JP_PUSH(&caveats->list, silence);
        is_explained |= silence && counter == profile->counters.items;
        if (counter->lost[JP_LOSS_OVERRUN])
            JP_PUSH(
                &caveats->list,
                jp_format("%s samples were lost because those of %s came faster than they could be "
                          "collected. Sample less often (-F, -c)%s, or raise ulimit -l.",
                          jp_grouped(counter->lost[JP_LOSS_OVERRUN]).text,
                          jp_profile_text(profile, counter->name).data,
                          counter->flags & JP_COUNTER_NO_STACKS ? "" : " or with --stacks none"));
    }
    if (quality->samples == 0 && !is_explained)
        JP_PUSH(&caveats->list,
                jp_format("There are no samples: the program ran too briefly, only waited or could "
                          "not be sampled, or a filter excludes them all."));
    if (quality->throttled)
        JP_PUSH(&caveats->list, jp_format("The kernel paused sampling %s times because the rate "
                                          "was too high. Sample less often (-F, -c).",
                                          jp_grouped(quality->throttled).text));
}

static void add_unsampled_time(struct jp_caveats *caveats, const struct jp_profile_counter *counter)
{
    uint64_t explained = counter->sampled + counter->lost[JP_LOSS_OVERRUN] * counter->period;
    uint64_t unsampled = counter->counted - JP_MIN(counter->counted, explained);
    if (!(counter->flags & JP_COUNTER_TIME) || !if_above(unsampled, counter->counted, 3) ||
        unsampled < UNSAMPLED_PERIODS_LEAST * counter->period)
        return;
    JP_PUSH(&caveats->list,
            jp_format("%s of the %s of CPU time (%s) is in no sample, and so in no row: %sthreads "
                      "that ended within one period.",
                      jp_duration(unsampled).text, jp_duration(counter->counted).text,
                      jp_percent(unsampled, counter->counted).text,
                      counter->flags & JP_COUNTER_SEES_KERNEL
                          ? "timer ticks that came late, or "
                          : "time in the kernel, which was not or may not be sampled, or "));
}

static void add_counter_limits(struct jp_caveats *caveats, const struct jp_profile *profile,
                               const struct jp_profile_counter *counter)
{
    const char *name = jp_profile_text(profile, counter->name).data;
    if (counter->samples && counter->flags & JP_COUNTER_NO_STACKS)
        JP_PUSH(&caveats->list,
                jp_format("%s was sampled without stacks, so its totals leave out what a function "
                          "calls. Record with a longer period (-c), or with --stacks all, which "
                          "loses samples in a burst.",
                          name));
    if (jp_counter_factor(counter) > 1)
        JP_PUSH(&caveats->list,
                jp_format("%s was multiplexed: it had a hardware counter for %s of the time. "
                          "Amounts with a ~ are its samples scaled up by %.2f, which holds if the "
                          "rest of the time was alike. Record fewer events at once.",
                          name, jp_percent(counter->running, counter->enabled).text,
                          jp_counter_factor(counter)));
    add_unsampled_time(caveats, counter);
}

static void make(struct jp_caveats *caveats, const struct jp_profile *profile,
                 const struct jp_quality *quality, bool wants_all)
{
    *caveats = (struct jp_caveats){0};
    add_missing_samples(caveats, profile, quality);
    if (wants_all ||
        100 * (quality->unnamed + quality->ambiguous) >= MAIN_GAP_PERCENT * quality->samples)
        add_gaps(caveats, profile, quality);
    if (wants_all) {
        add_doubts(caveats, profile, quality);
        JP_EACH (counter, &profile->counters)
            add_counter_limits(caveats, profile, counter);
    }
    JP_EACH (note, &profile->notes)
        JP_PUSH(&caveats->list, jp_copy(jp_profile_text(profile, *note)));
}

void jp_caveats_make(struct jp_caveats *caveats, const struct jp_profile *profile,
                     const struct jp_quality *quality)
{
    make(caveats, profile, quality, true);
}

void jp_caveats_free(struct jp_caveats *caveats)
{
    JP_EACH (caveat, &caveats->list)
        free(*caveat);
    JP_ARRAY_FREE(&caveats->list);
}

void jp_print_wrapped(const char *label, const char *text, FILE *out)
{
    size_t column = strlen(label);
    fputs(label, out);
    for (struct jp_span rest = jp_span_of(text), word; (word = jp_take_word(&rest)).size;
         column += word.size + 1) {
        if (column > 3 && column + word.size >= LINE_WIDTH) {
            fputs("\n   ", out);
            column = 3;
        }
        fputc(' ', out);
        jp_print_text(out, word);
    }
    fputc('\n', out);
}

static void print(const struct jp_profile *profile, bool wants_all, FILE *out)
{
    struct jp_quality quality = jp_quality_of(profile);
    bool colour = jp_wants_colour(out);
    bool is_poor = if_above(quality.unnamed + quality.ambiguous + quality.lost, quality.samples, 2);
    fprintf(out, "%sOf %s sample%s",
            jp_style_code(colour, is_poor ? JP_STYLE_YELLOW : JP_STYLE_BOLD),
            jp_grouped(quality.samples).text, quality.samples == 1 ? "" : "s");
    if (profile->counters.count > 1) {
        fputs(" of ", out);
        jp_print_text(out, jp_profile_text(profile, profile->counters.items->name));
    }
    fprintf(out, ": %s unnamed, %s ambiguous, %s lost, %s with a cut stack%s\n",
            jp_grouped(quality.unnamed).text, jp_grouped(quality.ambiguous).text,
            jp_grouped(quality.lost).text, jp_grouped(quality.cut_stacks).text,
            jp_style_code(colour, JP_STYLE_PLAIN));
    struct jp_caveats caveats;
    make(&caveats, profile, &quality, wants_all);
    JP_EACH (caveat, &caveats.list)
        jp_print_wrapped("  -", *caveat, out);
    jp_caveats_free(&caveats);
}

void jp_print_caveats(const struct jp_profile *profile, FILE *out)
{
    print(profile, true, out);
}

void jp_print_main_caveats(const struct jp_profile *profile, FILE *out)
{
    print(profile, false, out);
}
