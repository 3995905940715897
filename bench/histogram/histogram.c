/* The cost that one overflow adds, against PAPI_profil's.
 *
 * One store instruction touches fresh pages, with page faults counted at threshold 1, so that each
 * is an overflow. A round runs that loop plain, under each kind of histogram, and under PAPI; the
 * cost is the median over the rounds of the difference from the plain loop. It is the CPU time of
 * the whole process, from the first fault until the stop has returned, and so includes our
 * collector thread. Each run's bucket is checked.
 *
 * The clock rows do the same for a loop of fixed length that is sampled at 10 kHz. There both pay
 * for the same timer interrupt.
 *
 * The last row is the wall time that `jitprof record -e page-faults -c 1` adds to a program with
 * half a million faults, until its recording is finished. None may be lost. */
#include "histogram/loops.h"
#include "histogram/papi.h"
#include "support/bench.h"

#include <jitprof/jitprof.h>
#include <stdbool.h>

#define ROUNDS 41
#define FAULTS 10000
#define TURNS 30000000
#define RESTARTS 1000
#define RECORDED_BURSTS 50

enum way {
    PLAIN,
    THIS_THREAD,
    ALL_THREADS,
    BY_BLOCK,
    PAPI,
    WAYS
};

static const char *loops;
static struct jitprof *jp;

struct run {
    double time, overflows;
};

static struct jitprof_histogram *start_ours(enum way way, struct jitprof_histogram_event event)
{
    struct jitprof_histogram *set;
    struct jitprof_histogram_options options = {
        sizeof options, .flags = way == THIS_THREAD ? JITPROF_HISTOGRAM_THIS_THREAD : 0};
    event.block_scale = way == BY_BLOCK ? JITPROF_SCALE(4) : 0;
    bench_require(jitprof_histogram_open(&set, &options) == 0 &&
                      jitprof_histogram_add(set, &event) == 0 && jitprof_histogram_start(set) == 0,
                  "cannot count %s", event.name);
    jitprof_add(jp, loops, LOOPS_SIZE, "loops");
    return set;
}

static void add_block(void *sum, const struct jitprof_histogram_block *block)
{
    *(uint64_t *)sum += block->sum;
}

static struct jitprof_histogram_event event_of(bool is_clock,
                                               const struct jitprof_histogram_region *region)
{
    return (struct jitprof_histogram_event){sizeof(struct jitprof_histogram_event),
                                            is_clock ? "perf::TASK-CLOCK" : "perf::PAGE-FAULTS",
                                            is_clock ? 100 * JP_MICROSECOND : 1,
                                            region,
                                            1,
                                            .bucket_bits = 64};
}

static struct run run_once(enum way way, bool is_clock)
{
    uint64_t bucket = 0;
    struct jitprof_histogram_region region = {&bucket, sizeof bucket, (uintptr_t)loops,
                                              JITPROF_SCALE(LOOPS_SIZE)};
    struct jitprof_histogram_event event = event_of(is_clock, &region);
    char *pages = fresh_pages(FAULTS);
    struct jitprof_histogram *set = way == PLAIN || way == PAPI ? NULL : start_ours(way, event);
    int theirs = way == PAPI ? papi_start(&event) : 0;
    uint64_t start = jp_clock(CLOCK_PROCESS_CPUTIME_ID);
    if (is_clock)
        turn(loops, TURNS);
    else
        touch_pages(loops, pages, FAULTS);
    jitprof_histogram_stop(set);
    uint64_t time = jp_clock(CLOCK_PROCESS_CPUTIME_ID) - start;
    if (way == PAPI)
        papi_stop(theirs);
    if (way == BY_BLOCK)
        jitprof_histogram_visit_blocks(set, event.name, add_block, &bucket);
    jitprof_histogram_close(set);
    free_pages(pages, FAULTS);
    bench_require(way == PLAIN || (is_clock ? bucket > 0 : bucket == FAULTS),
                  "the bucket holds %.0f", (double)bucket);
    return (struct run){(double)time, (double)bucket};
}

/* In nanoseconds. */
static void measure(bool is_clock, double costs[WAYS])
{
    double rounds[WAYS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        struct run plain = run_once(PLAIN, is_clock);
        for (enum way way = THIS_THREAD; way < WAYS; way++) {
            struct run run = run_once(way, is_clock);
            rounds[way][round] = (run.time - plain.time) / run.overflows;
        }
    }
    for (enum way way = THIS_THREAD; way < WAYS; way++)
        costs[way] = bench_median(rounds[way], ROUNDS);
}

static double restart_time(void)
{
    uint64_t bucket = 0;
    struct jitprof_histogram_region region = {&bucket, sizeof bucket, 0, 2};
    struct jitprof_histogram *set = start_ours(THIS_THREAD, event_of(true, &region));
    uint64_t start = jp_now();
    for (int i = 0; i < RESTARTS; i++) {
        jitprof_histogram_stop(set);
        jitprof_histogram_start(set);
    }
    uint64_t time = jp_now() - start;
    jitprof_histogram_close(set);
    return (double)time / RESTARTS;
}

static double recording_cost(void)
{
    bench_enter_scratch();
    double plain = bench_best(3, "bench_histogram fault").seconds;
    struct bench_run recorded =
        bench_best(3, "jitprof record -e page-faults -c 1 -- bench_histogram fault");
    bench_require(bench_number_after(recorded.output, "ambiguous, ") == 0, "samples were lost");
    return (recorded.seconds - plain) * 1e9 / (RECORDED_BURSTS * FAULTS);
}

int main(int count, char **words)
{
    (void)words;
    if (count > 1) {
        for (int i = 0; i < RECORDED_BURSTS; i++)
            fault(native_loops, FAULTS);
        return 0;
    }
    const char *obstacle = papi_load();
    bench_require(!obstacle, "%s", obstacle);
    loops = generate_loops();
    jitprof_open(&jp, NULL);
    double faults[WAYS], ticks[WAYS];
    measure(false, faults);
    measure(true, ticks);
    bench_heading("Added cost of an overflow", "PAPI_profil");
    bench_row("page fault, one thread counted", faults[THIS_THREAD], faults[PAPI], "ns", "2x");
    bench_row("page fault, all threads counted", faults[ALL_THREADS], faults[PAPI], "ns", "2x");
    bench_row("page fault, by announced block", faults[BY_BLOCK], faults[PAPI], "ns", "2x");
    bench_row("clock tick, with its interrupt", ticks[THIS_THREAD], ticks[PAPI], "ns", "");
    bench_row("a stop and a start", restart_time(), 0, "ns", "");
    bench_row("page fault, through jitprof record", recording_cost(), faults[PAPI], "ns", "2x");
    jitprof_close(jp);
    return 0;
}
