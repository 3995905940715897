/* The time to write, open and use the page for a million samples, and to write each export.
 *
 * Two made-up recordings have 8 threads, and a frame mark every 16 ms. In the narrow one, 200
 * functions make 1,000 stacks of depth 12; in the wide one, 20,000 functions make 100,000 stacks of
 * depth 24. Samples land on any of 16 instructions, so the wide one has 750,000 distinct stacks.
 *
 * "open" runs from the start of navigation, in a headless Chromium without a GPU that is already
 * running, until the first frame with every panel is drawn; the page must show all the samples. The
 * actions run until the next frame too. The commands' peer is `jitprof report`, which only loads
 * the same file and prints a table. Each figure is the best of three, but for the wide commands.
 */
#include "support/bench.h"

#include "base/table.h"
#include "events/writer.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAMPLES 1000000U
#define THREADS 8U
#define ARENA UINT64_C(0x70000000)
#define BLOCK_SIZE 64U
#define MOST_DEPTH 24

struct shape {
    const char *name;
    uint32_t functions, stacks, depth;
    int rounds; /* of each command */
};

static void emit(struct jp_writer *writer, uint64_t time, uint32_t thread, struct jp_event event)
{
    event.pid = 100;
    event.tid = 100 + thread;
    event.time = JP_SECOND + time;
    jp_emit(&writer->sink, &event);
}

static void write_code(struct jp_writer *writer, const struct shape *shape)
{
    char nops[BLOCK_SIZE], name[32];
    for (size_t i = 0; i < sizeof nops; i += 4)
        memcpy(nops + i, (const char[]){0x0f, 0x1f, 0x40, 0x00}, 4);
    struct jp_map map = {.start = ARENA, .size = ARENA, .path = jp_span_of("//anon")};
    emit(writer, 0, 0, (struct jp_event){.type = JP_EVENT_MAP, .map = map});
    for (uint32_t i = 0; i < shape->functions; i++) {
        snprintf(name, sizeof name, "function_%u", i);
        struct jp_code code = {.start = ARENA + (uint64_t)i * BLOCK_SIZE,
                               .size = BLOCK_SIZE,
                               .name = jp_span_of(name),
                               .tier = 1 + i % 2,
                               .bytes = {nops, sizeof nops}};
        emit(writer, 0, 0, (struct jp_event){.type = JP_EVENT_CODE, .code = code});
    }
}

/* Stacks share their outer frames: each two levels inwards, there are four times as many callers.
 */
static void write_sample(struct jp_writer *writer, const struct shape *shape, uint32_t index)
{
    uint64_t random = jp_hash_mix(1, index), stack = random % shape->stacks;
    uint64_t frames[MOST_DEPTH];
    for (uint32_t level = 0; level < shape->depth; level++) {
        uint64_t function = jp_hash_mix(level + 1, stack >> (level & ~1U)) % shape->functions;
        frames[level] = ARENA + function * BLOCK_SIZE + 4 * (level ? 1 : random >> 60);
    }
    uint64_t time = (uint64_t)index * JP_MILLISECOND / THREADS + (random >> 40) % 100000;
    emit(writer, time, index % THREADS,
         (struct jp_event){.type = JP_EVENT_SAMPLE,
                           .sample = {.frames = frames, .depth = shape->depth}});
    if (index % (16 * THREADS) == 0)
        emit(writer, time, 0, (struct jp_event){.type = JP_EVENT_MARK, .mark.kind = JP_MARK_FRAME});
}

static void write_recording(const struct shape *shape)
{
    int fd = open("profile.jitprof", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bench_require(fd >= 0, "cannot create the recording");
    struct jp_writer writer;
    jp_writer_init(&writer, fd, "profile.jitprof", 0);
    struct jp_session session = {.engine = jp_span_of("perf_event"), .machine = EM_X86_64};
    struct jp_counter counter = {0, jp_span_of("cpu-time"), JP_MILLISECOND, JP_COUNTER_TIME};
    emit(&writer, 0, 0, (struct jp_event){.type = JP_EVENT_SESSION, .session = session});
    emit(&writer, 0, 0, (struct jp_event){.type = JP_EVENT_COUNTER, .counter = counter});
    write_code(&writer, shape);
    for (uint32_t i = 0; i < SAMPLES; i++)
        write_sample(&writer, shape, i);
    emit(&writer, SAMPLES * JP_MILLISECOND / THREADS, 0, (struct jp_event){.type = JP_EVENT_END});
    struct jp_error error;
    bench_require(jp_writer_flush(&writer, &error) == 0, "%s", error.message);
    jp_writer_free(&writer);
    close(fd);
}

static void measure(const struct shape *shape)
{
    static const char *const commands[] = {"export -f folded", "export -f pprof",
                                           "export -f firefox", "export -f perfmap", "html"};
    static const char *const actions[] = {"open", "select", "search", "invert"};
    write_recording(shape);
    double report = bench_best(shape->rounds, "jitprof report").seconds;
    bench_heading(shape->name, "report");
    for (size_t i = 0; i < JP_LENGTH(commands); i++)
        bench_row(commands[i],
                  bench_best(shape->rounds, "jitprof %s -o out.html", commands[i]).seconds, report,
                  "s", "");
    struct stat page;
    bench_require(stat("out.html", &page) == 0, "there is no page");
    bench_row("size of the page", (double)page.st_size / 1e6, 0, "MB", "");

    const char *times =
        bench_command("node '" JP_SOURCE_DIR "/bench/page/open.js' out.html").output;
    bench_require(strstr(times, "1,000,000 samples"), "the page lacks samples: %s", times);
    for (size_t i = 0; i < JP_LENGTH(actions); i++)
        bench_row(actions[i], bench_number_after(times, actions[i]), 0, "s", i ? "" : "2 s");
}

int main(void)
{
    bench_enter_scratch();
    bench_command("cd '" JP_SOURCE_DIR "' && src/view/page/install-packages.sh tests/view");
    measure(&(struct shape){"a million samples, narrow", 200, 1000, 12, 3});
    measure(&(struct shape){"a million samples, wide", 20000, 100000, MOST_DEPTH, 1});
    return 0;
}
