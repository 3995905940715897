#include "view/caveats.h"

#include "view/text.h"

#define LINE_WIDTH 96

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
              "jitdump, or embed libjitprof.");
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
    add(caveats, quality, if_above(quality->late, quality->samples, 1),
        "got their names from a perf map only later: the runtime buffers it or writes it at exit, "
        "or it was not followed live. Code that was freed meanwhile may go by its successor's "
        "name.");
    add(caveats, quality, if_above(quality->cut_stacks, quality->samples, 5),
        "have a cut stack, so the totals of outer functions are too low; self times are right. "
        "Generated code can be walked if it keeps frame pointers or declares its frames.");
}

static void add_losses(struct jp_caveats *caveats, const struct jp_profile *profile,
                       const struct jp_quality *quality)
{
    if (quality->lost)
        JP_PUSH(&caveats->list,
                jp_format("%s samples were lost because they came faster than they could be "
                          "collected. Sample less often (-F, -c), or raise ulimit -l.",
                          jp_grouped(quality->lost).text));
    if (quality->throttled)
        JP_PUSH(&caveats->list, jp_format("The kernel paused sampling %s times because the rate "
                                          "was too high. Sample less often (-F, -c).",
                                          jp_grouped(quality->throttled).text));
    const struct jp_profile_counter *counter = profile->counters.items;
    if (!quality->unsampled || !(counter->flags & JP_COUNTER_TIME) ||
        !if_above(quality->unsampled, counter->counted, 3))
        return;
    JP_PUSH(&caveats->list,
            jp_format("%s of the %s of CPU time (%s) is in no sample, and so in no row: %sthreads "
                      "that ended within one period.",
                      jp_duration(quality->unsampled).text, jp_duration(counter->counted).text,
                      jp_percent(quality->unsampled, counter->counted).text,
                      counter->flags & JP_COUNTER_SEES_KERNEL
                          ? "timer ticks that came late, or "
                          : "time in the kernel, which this user may not sample, or "));
}

void jp_caveats_make(struct jp_caveats *caveats, const struct jp_profile *profile,
                     const struct jp_quality *quality)
{
    *caveats = (struct jp_caveats){0};
    if (quality->samples == 0)
        JP_PUSH(&caveats->list, jp_format("There are no samples: the program ran too briefly, or "
                                          "only waited, or a filter excludes them all."));
    add_gaps(caveats, profile, quality);
    add_losses(caveats, profile, quality);
    JP_EACH (note, &profile->notes)
        JP_PUSH(&caveats->list, jp_copy(jp_profile_text(profile, *note)));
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

void jp_print_caveats(const struct jp_profile *profile, FILE *out)
{
    struct jp_quality quality = jp_quality_of(profile);
    bool colour = jp_wants_colour(out);
    bool is_poor = if_above(quality.unnamed + quality.ambiguous + quality.lost, quality.samples, 2);
    fprintf(out, "%sOf %s samples: %s unnamed, %s ambiguous, %s lost, %s with a cut stack%s\n",
            jp_style_code(colour, is_poor ? JP_STYLE_YELLOW : JP_STYLE_BOLD),
            jp_grouped(quality.samples).text, jp_grouped(quality.unnamed).text,
            jp_grouped(quality.ambiguous).text, jp_grouped(quality.lost).text,
            jp_grouped(quality.cut_stacks).text, jp_style_code(colour, JP_STYLE_PLAIN));
    struct jp_caveats caveats;
    jp_caveats_make(&caveats, profile, &quality);
    JP_EACH (caveat, &caveats.list)
        jp_print_wrapped("  -", *caveat, out);
    jp_caveats_free(&caveats);
}
