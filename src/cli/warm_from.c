#include "cli/warm_from.h"

#include "base/clock.h"
#include "cli/analysis.h"
#include "view/caveats.h"
#include "view/text.h"

/* What was sampled in one block, and in the helpers that it called. */
struct usage {
    uint64_t weight;
    uint64_t first_time;
};

struct survey {
    const struct jp_profile_counter *counter;
    struct usage *usages; /* by block */
    uint64_t all, placed; /* weights */
};

/* The first counter of time, or else the first. */
static uint32_t ranking_counter(const struct jp_profile *profile)
{
    for (uint32_t i = 0; i < profile->counters.count; i++)
        if (profile->counters.items[i].flags & JP_COUNTER_TIME)
            return i;
    return 0;
}

static uint32_t guest_block_of(const struct jp_profile *profile,
                               const struct jp_profile_sample *sample)
{
    uint32_t node = jp_sample_guest(profile, sample);
    uint32_t block = node == JP_NONE ? JP_NONE : jp_node_place(profile, node)->block;
    return block != JP_NONE && profile->blocks.items[block]->code.flags & JP_CODE_HAS_GUEST_PC
               ? block
               : JP_NONE;
}

static struct survey survey_samples(struct jp_profile *profile)
{
    uint32_t counter = ranking_counter(profile);
    struct survey survey = {.usages = jp_alloc(profile->blocks.count, sizeof *survey.usages)};
    JP_EACH (sample, &profile->samples) {
        if (sample->counter != counter || sample->flags & JP_SAMPLE_WAITING)
            continue;
        survey.counter = &profile->counters.items[counter];
        survey.all += sample->weight;
        uint32_t block = guest_block_of(profile, sample);
        if (block == JP_NONE)
            continue;
        struct usage *usage = &survey.usages[block];
        usage->first_time = usage->weight ? JP_MIN(usage->first_time, sample->time) : sample->time;
        usage->weight += sample->weight;
        survey.placed += sample->weight;
    }
    return survey;
}

/* Microseconds, or samples where the counter is not of time. */
static uint32_t heat_of(const struct jp_profile_counter *counter, uint64_t weight)
{
    double each = counter->flags & JP_COUNTER_TIME && counter->sampled
                      ? (double)counter->sampled / (double)counter->samples / JP_MICROSECOND
                      : 1;
    return (uint32_t)JP_MIN((double)weight * each + 0.5, UINT32_MAX);
}

struct mode_rule {
    struct jp_span architecture; /* empty: all that have no rule of their own */
    uint32_t mode;
};

struct modes {
    JP_ARRAY(struct mode_rule) rules;
    struct jp_span assumed; /* the architecture that got mode 0 for want of a rule */
    bool has_assumed;
};

static struct modes modes_of(const struct jp_arguments *arguments)
{
    struct modes modes = {0};
    size_t count;
    const char *const *values = jp_option_values(arguments, "mode", &count);
    for (size_t i = 0; i < count; i++) {
        struct jp_span rest = jp_span_of(values[i]), architecture = {0};
        uint64_t mode;
        if (strchr(values[i], '='))
            architecture = jp_take_until(&rest, '=');
        bool is_hex = jp_span_starts(rest, "0x");
        if (!(is_hex ? jp_take_hex : jp_take_decimal)(&rest, &mode) || rest.size ||
            mode > UINT32_MAX)
            jp_usage_error(arguments, "--mode wants N or ARCH=N, not \"%s\"", values[i]);
        JP_PUSH(&modes.rules, (struct mode_rule){architecture, (uint32_t)mode});
    }
    return modes;
}

static int find_mode(struct modes *modes, struct jp_span architecture, uint32_t *mode,
                     struct jp_error *error)
{
    const struct mode_rule *best = NULL;
    JP_EACH (rule, &modes->rules)
        if (jp_span_equal(rule->architecture, architecture) || (!best && !rule->architecture.size))
            best = rule;
    *mode = best ? best->mode : 0;
    if (best)
        return 0;
    if (modes->assumed.size && architecture.size && !jp_span_equal(modes->assumed, architecture))
        return jp_fail(error, JITPROF_EINVAL,
                       "there is both %.*s and %.*s code; give their modes with --mode ARCH=N",
                       JP_SPAN_ARGS(modes->assumed), JP_SPAN_ARGS(architecture));
    if (architecture.size)
        modes->assumed = architecture;
    modes->has_assumed = true;
    return 0;
}

static int add_entries(const struct jp_profile *profile, const struct survey *survey,
                       const char *module, struct modes *modes, struct jp_warm_profile *result,
                       struct jp_error *error)
{
    size_t untiered = 0;
    for (size_t i = 0; i < profile->blocks.count; i++) {
        const struct jp_code *code = &profile->blocks.items[i]->code;
        const struct usage *usage = &survey->usages[i];
        if (!usage->weight)
            continue;
        struct jp_span name = module ? jp_span_of(module) : code->module;
        if (name.size > JP_WARM_NAME_LIMIT || (name.size && memchr(name.data, '\0', name.size)))
            return jp_fail(error, JITPROF_ELIMIT, "a module's name is too long, or holds a NUL");
        struct jp_warm_entry entry = {.offset = code->guest_pc,
                                      .first_use = usage->first_time / JP_MICROSECOND,
                                      .module = jp_warm_intern_module(result, name, 0),
                                      .heat = heat_of(survey->counter, usage->weight),
                                      .tier = (uint8_t)JP_MIN(JP_MAX(code->tier, 1), UINT8_MAX),
                                      .flags = JP_WARM_ABSOLUTE};
        jp_must(entry.module != JP_NONE);
        int status = find_mode(modes, code->guest_arch, &entry.mode, error);
        if (status)
            return status;
        JP_PUSH(&result->entries, entry);
        untiered += code->tier == 0;
    }
    jp_must(jp_warm_combine(result, true));
    if (modes->has_assumed)
        jp_say("a recording holds no CPU modes: entries have mode 0 unless --mode gives another");
    if (untiered)
        jp_say("blocks that were announced without a tier, and now have tier 1: %s",
               jp_grouped(untiered).text);
    return 0;
}

int jp_warm_from_recordings(const struct jp_arguments *arguments, char *const *files, size_t count,
                            struct jp_warm_profile *result, struct jp_error *error)
{
    struct modes modes = modes_of(arguments);
    struct jp_profile profile = {0};
    int status = jp_load_profile(&profile, arguments, files, count, false, error);
    if (status) {
        free(modes.rules.items);
        return status;
    }
    struct survey survey = survey_samples(&profile);
    if (survey.placed == 0)
        status = jp_fail(error, JITPROF_ENOENT, "%s has no sample in a block with a guest address",
                         files[0]);
    else
        status =
            add_entries(&profile, &survey, jp_option(arguments, "module"), &modes, result, error);
    if (!status) {
        jp_say("%s of %s samples are in blocks with a guest address; code without a sample has no "
               "entry",
               jp_grouped(survey.placed).text, jp_grouped(survey.all).text);
        jp_print_caveats(&profile, stderr);
    }
    free(survey.usages);
    free(modes.rules.items);
    jp_profile_free(&profile);
    return status;
}
