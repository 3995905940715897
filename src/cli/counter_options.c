#include "cli/counters.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/strings.h"
#include "histogram/counter.h"
#include "histogram/names.h"

/* A copy of the stack is some 400 times the size of a bare sample. Closer together than this, a
 * burst would fill the kernel's buffer before the recorder is next given a CPU. */
#define STACK_SPACING_LEAST (100 * JP_MICROSECOND)
/* Hardware events that are sampled more often than that are rare ones, such as misses. */
#define STACK_PERIOD_ENOUGH 10000

enum stacks {
    STACKS_AUTO,
    STACKS_ALL,
    STACKS_NONE
};

static int add_event(const struct jp_arguments *arguments, struct jp_sampling *sampling,
                     struct jp_span given, struct jp_error *error)
{
    static struct jp_strings names; /* they live until the program ends */
    if (sampling->counter_count == JP_COUNTER_LIMIT)
        jp_usage_error(arguments, "give at most %d events", JP_COUNTER_LIMIT);
    uint32_t name = jp_strings_intern(&names, jp_span_trim(given));
    jp_must(name != JP_NONE);
    struct jp_counter_choice *choice = &sampling->counters[sampling->counter_count];
    int status = jp_choose_counter(jp_strings_get(&names, name).data, choice, error);
    for (const struct jp_counter_choice *other = sampling->counters; !status && other < choice;
         other++)
        if (jp_same_event(other, choice) || (jp_counts_time(other) && jp_counts_time(choice)))
            jp_usage_error(arguments, "%s and %s count the same thing", other->name, choice->name);
    sampling->counter_count++;
    return status;
}

static int add_events(const struct jp_arguments *arguments, struct jp_sampling *sampling,
                      struct jp_error *error)
{
    size_t count;
    const char *const *lists = jp_option_values(arguments, "event", &count);
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        struct jp_span rest = jp_span_of(lists[i]);
        do {
            status = add_event(arguments, sampling, jp_take_until(&rest, ','), error);
        } while (status == 0 && rest.size);
    }
    return status;
}

static uint64_t parse_period(const struct jp_arguments *arguments, const char *text)
{
    struct jp_span rest = jp_span_of(text);
    uint64_t period = 0;
    if (!jp_take_decimal(&rest, &period) || rest.size || period == 0 || period > INT64_MAX)
        jp_usage_error(arguments, "--period takes a whole number from 1 to 2^63 - 1, not \"%s\"",
                       text);
    return period;
}

/* A period that several events share passes over a clock that it does not suit. */
static void set_periods(const struct jp_arguments *arguments, struct jp_counter_choice *events,
                        size_t event_count)
{
    size_t count;
    const char *const *periods = jp_option_values(arguments, "period", &count);
    if (count > 1 && count != event_count)
        jp_usage_error(arguments, "give -c once for all events, or once for each");
    bool is_shared = count == 1 && event_count > 1,
         has_frequency = jp_option(arguments, "frequency");
    for (size_t i = 0; count && i < event_count; i++) {
        uint64_t period = parse_period(arguments, periods[is_shared ? 0 : i]);
        if (!jp_counts_time(&events[i]) || (period >= JP_CLOCK_PERIOD_LEAST && !has_frequency))
            events[i].period = period;
        else if (!is_shared && has_frequency)
            jp_usage_error(arguments, "give -c or -F for %s, not both", events[i].name);
        else if (!is_shared)
            jp_usage_error(arguments, "%s counts nanoseconds, and needs a period of %d or more",
                           events[i].name, JP_CLOCK_PERIOD_LEAST);
    }
}

/* Wall-clock time is made from the first counter, which must be CPU time. */
static void add_wall_clock(const struct jp_arguments *arguments, struct jp_sampling *sampling,
                           struct jp_counter_choice clock)
{
    uint32_t at = 0;
    while (at < sampling->counter_count && !jp_counts_time(&sampling->counters[at]))
        at++;
    if (at == JP_COUNTER_LIMIT)
        jp_usage_error(arguments, "with --wall, give at most %d events", JP_COUNTER_LIMIT - 1);
    if (at < sampling->counter_count)
        clock.period = sampling->counters[at].period;
    else
        sampling->counter_count++;
    memmove(sampling->counters + 1, sampling->counters, at * sizeof clock);
    sampling->counters[0] = clock;
}

static bool is_too_dense_for_stacks(const struct jp_counter_choice *choice)
{
    /* A switch always happens in the same few system calls, and only its callers say anything. */
    return !jp_counts_time(choice) && !jp_happens_in_kernel(choice) &&
           choice->period < STACK_PERIOD_ENOUGH && jp_sample_spacing(choice) < STACK_SPACING_LEAST;
}

int jp_choose_sampling(const struct jp_arguments *arguments, struct jp_sampling *sampling,
                       struct jp_error *error)
{
    *sampling = (struct jp_sampling){.wall = jp_option(arguments, "wall")};
    struct jp_counter_choice clock =
        jp_cpu_time_counter((uint32_t)jp_option_integer(arguments, "frequency", 1, 50000, 1000));
    int status = add_events(arguments, sampling, error);
    if (status)
        return status;
    if (sampling->counter_count == 0)
        sampling->counters[sampling->counter_count++] = clock;
    bool has_clock = sampling->wall;
    for (uint32_t i = 0; i < sampling->counter_count; i++) {
        has_clock |= jp_counts_time(&sampling->counters[i]);
        if (jp_counts_time(&sampling->counters[i]))
            sampling->counters[i].period = clock.period;
    }
    if (!has_clock && jp_option(arguments, "frequency"))
        jp_usage_error(arguments, "-F is for a clock; give other events a period with -c");
    set_periods(arguments, sampling->counters, sampling->counter_count);
    if (sampling->wall)
        add_wall_clock(arguments, sampling, clock);

    enum stacks stacks = jp_option_choice(arguments, "stacks");
    for (uint32_t i = 0; status == 0 && i < sampling->counter_count; i++) {
        struct jp_counter_choice *choice = &sampling->counters[i];
        choice->without_stack =
            stacks == STACKS_AUTO ? is_too_dense_for_stacks(choice) : stacks == STACKS_NONE;
        /* The recorder has another way to sample time. */
        status = jp_counts_time(choice) ? 0 : jp_counter_probe(choice, error);
    }
    return status;
}
