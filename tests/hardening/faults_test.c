/* Each allocation and each call on the system that the libraries make, failed in turn. */
#include "base/clock.h"
#include "events/reader.h"
#include "sweep.h"

#include <fcntl.h>
#include <jitprof/histogram.h>
#include <jitprof/jitprof.h>
#include <jitprof/sampler.h>
#include <jitprof/warmstart.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCKS 3
#define BLOCK_SIZE 32

static const char cache[4 * BLOCKS * BLOCK_SIZE];

/* ---- What the files hold ---- */

struct census {
    struct jp_sink sink;
    size_t counts[JP_EVENT_TYPE_LIMIT];
};

static void count_event(struct jp_sink *sink, const struct jp_event *event)
{
    JP_CONTAINER(sink, struct census, sink)->counts[event->type]++;
}

/* Whatever went wrong, a recording that has a header is sound. */
static struct census read_recording(const char *path)
{
    struct census census = {.sink = {count_event}};
    struct jp_reader reader;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (jp_reader_init(&reader, fd, path, NULL) == 0) {
        expect(jp_reader_read(&reader, UINT64_MAX, &census.sink, NULL) == 0);
        jp_reader_free(&reader);
    }
    close(fd);
    return census;
}

static size_t count_names(const char *path)
{
    size_t count = 0;
    struct jp_span rest = test_file_exists(path) ? test_read_file(path) : (struct jp_span){0};
    for (; rest.size; rest = jp_span_after(rest, 1))
        count += jp_span_starts(rest, "block");
    return count;
}

/* ---- Announcing ---- */

static struct jitprof *open_handle(uint32_t outputs)
{
    struct jitprof_options options = {sizeof options, "EE", .outputs = outputs,
                                      .perfmap_directory = ".", .log = log_fault};
    struct jitprof *jp;
    called(jitprof_open(&jp, &options));
    return jp;
}

static void add_blocks(struct jitprof *jp, size_t first)
{
    const struct jitprof_frame_rule rule = jitprof_frame_by(0, JITPROF_FRAME_CHAIN);
    const struct jitprof_guest_row row = {0, 4, 0x100};
    const struct jitprof_line line = {0, 1, "a.c"};
    struct jitprof_block blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = (struct jitprof_block){sizeof *blocks,
                                           cache + (first + i) * BLOCK_SIZE,
                                           BLOCK_SIZE,
                                           "block",
                                           .guest_rows = &row,
                                           1,
                                           .lines = &line,
                                           1,
                                           &rule,
                                           i % 2};
    called(jitprof_add_blocks(jp, blocks, BLOCKS));
}

static void describe_guest(struct jitprof *jp, struct jitprof_guest_stack *stack)
{
    const struct jitprof_frame_rule rule = jitprof_frame_by(0, JITPROF_FRAME_CHAIN);
    jitprof_guest_stack_init(stack);
    called(jitprof_set_frames(jp, cache, sizeof cache, &rule, 1));
    called(jitprof_set_guest_stack(jp, stack, "game"));
    called(jitprof_add_guest_symbol(jp, NULL, 0x100, 4, "main"));
    called(jitprof_add_guest_file(jp, NULL, JP_SOURCE_DIR "/LICENSE", 0, 0));
}

static uint32_t early_outputs, late_outputs;

static void announce(void)
{
    struct jitprof_guest_stack stack;
    struct jitprof *jp = open_handle(early_outputs), *other = open_handle(0);
    describe_guest(jp, &stack);
    add_blocks(jp, 0);
    called(jitprof_enable(jp, late_outputs));
    uint64_t begin = jitprof_compile_begin(other);
    add_blocks(other, BLOCKS);
    called(jitprof_compile_end(other, begin, 0x100));
    called(jitprof_mark_frame(jp));
    called(jitprof_mark_flush(jp, "full"));
    called(jitprof_move(jp, cache, cache + sizeof cache - BLOCK_SIZE));
    called(jitprof_remove(jp, cache + BLOCK_SIZE, BLOCK_SIZE));
    jitprof_close(jp);
    jitprof_close(other);
}

/* The recording is then written for a recorder, with no sampler beside it. */
static void prepare_outputs(void)
{
    setenv("JITPROF_RECORDER", ".", 1);
    setenv("INTEL_JIT_PROFILER64", MOCK_COLLECTOR, 1);
    expect(freopen("/dev/null", "w", stdout));
}

static void inspect_outputs(bool is_silent)
{
    struct census recorded = read_recording(test_format("%d-1.jitprof", getpid()));
    if (!is_silent)
        return;
    expect(recorded.counts[JP_EVENT_CODE] == (size_t)2 * BLOCKS);
    expect(count_names(test_format("perf-%d.map", getpid())) >= (size_t)2 * BLOCKS);
    expect(count_names(test_format("jit-%d.dump", getpid())) >= (size_t)2 * BLOCKS);
}

static void sweep_outputs(enum fault fault, int least_steps)
{
    const uint32_t all = JITPROF_PERFMAP | JITPROF_JITDUMP | JITPROF_VTUNE | JITPROF_GDB;
    const struct scenario scenario = {
        prepare_outputs, announce, inspect_outputs,
        (const char *[]){"perf-*.map", "jit-*.dump", "*.jitprof", NULL}};
    early_outputs = all;
    sweep(&scenario, fault, least_steps);
    early_outputs = JITPROF_STANDBY;
    late_outputs = all;
    sweep(&scenario, fault, least_steps);
}

TEST(announcing_without_memory)
{
    sweep_outputs(NO_MEMORY, 20);
}

TEST(announcing_with_failing_calls)
{
    sweep_outputs(IO_ERROR, 30);
}

/* ---- Sampling ---- */

static struct jitprof_sampler_options sampling = {sizeof sampling, 4000, .log = log_fault};

static void burn(uint64_t time)
{
    for (uint64_t start = jp_clock(CLOCK_THREAD_CPUTIME_ID);
         jp_clock(CLOCK_THREAD_CPUTIME_ID) - start < time;)
        for (volatile int turn = 0; turn < 10000; turn++)
            continue;
}

static void sample(void)
{
    struct jitprof_guest_stack stack;
    struct jitprof_sampler *sampler;
    struct jitprof *jp = open_handle(JITPROF_STANDBY);
    describe_guest(jp, &stack);
    add_blocks(jp, 0);
    called(jitprof_sampler_open(&sampler, &sampling));
    called(jitprof_sampler_add_thread(sampler, 0, "main"));
    if (called(jitprof_sampler_start(sampler, "game.jitprof"))) {
        add_blocks(jp, BLOCKS);
        burn((sampling.engine == JITPROF_ENGINE_SIGNAL ? 5 : 1) * JP_MILLISECOND);
        called(jitprof_sampler_pause(sampler));
        called(jitprof_sampler_resume(sampler));
        called(jitprof_sampler_stop(sampler));
    }
    jitprof_sampler_close(sampler);
    jitprof_close(jp);
}

/* Time that no sample stands for shows in a report as long as its total is there. */
static void inspect_samples(bool is_silent)
{
    struct census recorded = read_recording("game.jitprof");
    if (!is_silent)
        return;
    expect(recorded.counts[JP_EVENT_CODE] == (size_t)2 * BLOCKS);
    expect(recorded.counts[JP_EVENT_END] == 2);
    expect(recorded.counts[JP_EVENT_NOTE] || recorded.counts[JP_EVENT_MAP]);
    expect(recorded.counts[JP_EVENT_NOTE] || recorded.counts[JP_EVENT_TOTAL] ||
           recorded.counts[JP_EVENT_SAMPLE]);
}

static void sweep_sampler(enum jitprof_engine engine, uint64_t flags, enum fault fault)
{
    sampling.engine = engine;
    sampling.flags = flags;
    sweep(&(struct scenario){NULL, sample, inspect_samples, (const char *[]){"game.jitprof", NULL}},
          fault, 40);
}

static void need_perf_event(void)
{
    struct jitprof_sampler *sampler;
    struct jitprof_sampler_options options = {sizeof options, .engine = JITPROF_ENGINE_PERF_EVENT};
    assert_int_equal(jitprof_sampler_open(&sampler, &options), 0);
    int status = jitprof_sampler_start(sampler, "trial.jitprof");
    jitprof_sampler_close(sampler);
    if (status)
        test_skip("perf_event cannot be used here: %s", jitprof_strerror(status));
}

TEST(sampling_by_perf_event_without_memory)
{
    need_perf_event();
    sweep_sampler(JITPROF_ENGINE_PERF_EVENT, 0, NO_MEMORY);
}

TEST(sampling_by_perf_event_with_failing_calls)
{
    need_perf_event();
    sweep_sampler(JITPROF_ENGINE_PERF_EVENT, 0, IO_ERROR);
}

TEST(sampling_by_signals_without_memory)
{
    sweep_sampler(JITPROF_ENGINE_SIGNAL, 0, NO_MEMORY);
}

TEST(sampling_by_signals_with_failing_calls)
{
    sweep_sampler(JITPROF_ENGINE_SIGNAL, 0, IO_ERROR);
}

TEST(sampling_chosen_threads_by_the_wall_clock_without_memory)
{
    sweep_sampler(JITPROF_ENGINE_AUTO, JITPROF_SAMPLE_CHOSEN | JITPROF_SAMPLE_WALL, NO_MEMORY);
}

TEST(sampling_chosen_threads_by_the_wall_clock_with_failing_calls)
{
    sweep_sampler(JITPROF_ENGINE_AUTO, JITPROF_SAMPLE_CHOSEN | JITPROF_SAMPLE_WALL, IO_ERROR);
}

/* ---- Histograms ---- */

static uint32_t histogram_mode;
static struct jitprof_histogram_totals totals = {.struct_size = sizeof totals};
static uint32_t buckets[1];

static void count_block(void *count, const struct jitprof_histogram_block *block)
{
    *(uint64_t *)count += block->sum;
}

static void make_histogram(void)
{
    struct jitprof_histogram_options options = {sizeof options, .log = log_fault};
    struct jitprof_histogram_region everywhere = {buckets, sizeof buckets, 0, 2};
    struct jitprof_histogram_event event = {
        sizeof event, "task-clock",   200 * JP_MICROSECOND,           &everywhere, 1,
        32,           histogram_mode, .block_scale = JITPROF_SCALE(4)};
    struct jitprof_histogram *set;
    struct jitprof *jp = open_handle(JITPROF_STANDBY);
    uint64_t in_blocks = 0;
    add_blocks(jp, 0);
    if (called(jitprof_histogram_open(&set, &options)) &&
        called(jitprof_histogram_add(set, &event)) && called(jitprof_histogram_start(set))) {
        add_blocks(jp, BLOCKS);
        burn(5 * JP_MILLISECOND);
        called(jitprof_histogram_stop(set));
        called(jitprof_histogram_read(set, event.name, &totals));
        called(jitprof_histogram_visit_blocks(set, event.name, count_block, &in_blocks));
    }
    jitprof_histogram_close(set);
    jitprof_close(jp);
    expect(in_blocks == 0);
}

static void inspect_histogram(bool is_silent)
{
    expect(totals.recorded == buckets[0]);
    expect(!is_silent || totals.count > 0);
}

static void sweep_histograms(enum fault fault)
{
    const struct scenario scenario = {NULL, make_histogram, inspect_histogram,
                                      (const char *[]){NULL}};
    need_perf_event();
    sweep(&scenario, fault, 8);
    histogram_mode = JITPROF_HISTOGRAM_POLLED;
    sweep(&scenario, fault, 8);
}

TEST(histograms_without_memory)
{
    sweep_histograms(NO_MEMORY);
}

TEST(histograms_with_failing_calls)
{
    sweep_histograms(IO_ERROR);
}

/* ---- Warm start ---- */

#define OLD_FUNCTIONS 18 /* more than the file's first block holds */
#define NEW_FUNCTIONS 4

static uint32_t functions; /* that a run notes */

/* Returns how many were offered. */
static uint32_t play(void)
{
    struct jitprof_warm_options options = {sizeof options, .log = log_fault};
    struct jitprof_warm_module module = {sizeof module, "game", 0x1000, sizeof cache,
                                         .code = cache};
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    struct jitprof_warm *warm;
    uint32_t offered = 0;
    called(jitprof_warm_open(&warm, "game.warm", &options));
    called(jitprof_warm_add_module(warm, &module));
    for (int status; (status = jitprof_warm_next(warm, &offer)) != JITPROF_ENOENT && called(status);
         offered++)
        called(jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED));
    for (uint32_t i = 0; i < functions; i++) {
        struct jitprof_warm_function function = {sizeof function, 0x1000 + 4 * i, .size = 4};
        called(jitprof_warm_note(warm, &function));
    }
    called(jitprof_warm_start(warm));
    called(jitprof_warm_close(warm));
    return offered;
}

static uint32_t offered_under_faults;

static void prepare_profile(void)
{
    functions = OLD_FUNCTIONS;
    play();
    functions += NEW_FUNCTIONS;
}

static void warm_up(void)
{
    offered_under_faults = play();
}

static void inspect_profile(bool is_silent)
{
    functions = 0;
    uint32_t offered = play();
    /* One that could not be struck from the crash journal is skipped. */
    expect(offered >= OLD_FUNCTIONS - 1);
    expect(!is_silent || offered_under_faults == OLD_FUNCTIONS);
    expect(!is_silent || offered == OLD_FUNCTIONS + NEW_FUNCTIONS);
}

static void sweep_warm_start(enum fault fault)
{
    sweep(
        &(struct scenario){prepare_profile, warm_up, inspect_profile,
                           (const char *[]){"game.warm", "game.warm.bak", "game.warm.lock", NULL}},
        fault, 30);
}

TEST(warm_start_without_memory)
{
    sweep_warm_start(NO_MEMORY);
}

TEST(warm_start_with_failing_calls)
{
    sweep_warm_start(IO_ERROR);
}
