/* The time to announce a block of 128 bytes, named after its guest address, through the shared
 * library, against stdio with a lock and a flush per block, which is what emulators do. The
 * recording holds the code, so its baselines write a jitdump; it is the one that `jitprof record`
 * follows, with no sampler beside it. Each row names its baseline, and `print_legend` explains
 * them.
 *
 * Each thread fills a cache of 32,768 blocks three times, and removes them all between fills, which
 * counts in our time. Files are on disk. A mean is wall time over all threads'
 * blocks. The worst call comes from further runs that time each call. All methods take turns; each
 * mean is the median of seven runs, and each worst call the least of three, which leaves out the
 * machine's own pauses. Memory is what malloc has handed out, less the names. */

#include "events/handover.h"
#include "method.h"

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCKS ((size_t)32768)
#define FILLS 3
#define ROUNDS 7
#define WORST_ROUNDS 3
#define BATCH 256
#define ROWS 16

static char *caches;

static void add_one(const struct compiler *compiler, size_t block)
{
    jitprof_add_guest(compiler->jp, compiler->cache + block * BLOCK_SIZE, BLOCK_SIZE,
                      guest_pc_of(block));
}

static void add_batch(const struct compiler *compiler, size_t first)
{
    static _Thread_local struct jitprof_block blocks[BATCH];
    struct jitprof_block *block = blocks;
    for (size_t i = first; i < first + BATCH; i++, block++) {
        block->struct_size = sizeof *block;
        block->start = compiler->cache + i * BLOCK_SIZE;
        block->size = BLOCK_SIZE;
        block->guest_pc = guest_pc_of(i);
    }
    jitprof_add_blocks(compiler->jp, blocks, BATCH);
}

static void add_with_table(const struct compiler *compiler, size_t number)
{
    struct jitprof_guest_row rows[ROWS];
    for (uint32_t i = 0; i < ROWS; i++)
        rows[i] = (struct jitprof_guest_row){8 * i, 4, guest_pc_of(number) + 4 * i};
    struct jitprof_block block = {.struct_size = sizeof block,
                                  .start = compiler->cache + number * BLOCK_SIZE,
                                  .size = BLOCK_SIZE,
                                  .guest_pc = guest_pc_of(number),
                                  .guest_rows = rows,
                                  .guest_row_count = ROWS};
    jitprof_add_blocks(compiler->jp, &block, 1);
}

enum {
    RECORDING,
    TABLE,
    MAP,
    DUMP,
    MAP_BATCH,
    DUMP_BATCH,
    FLUSHED_MAP,
    FLUSHED_DUMP,
    BUFFERED_DUMP,
    BARE_MAP,
    BARE_DUMP,
    LEAN_FLUSHED_DUMP,
    LEAN_BUFFERED_DUMP,
    METHODS
};

#define OURS(how, count, output)                                 \
    &(const struct method)                                       \
    {                                                            \
        .announce = (how), .batch = (count), .outputs = (output) \
    }

static const struct method *const methods[METHODS] = {
    OURS(add_one, 1, JITPROF_RECORD),
    OURS(add_with_table, 1, JITPROF_RECORD),
    OURS(add_one, 1, JITPROF_PERFMAP),
    OURS(add_one, 1, JITPROF_JITDUMP),
    OURS(add_batch, BATCH, JITPROF_PERFMAP),
    OURS(add_batch, BATCH, JITPROF_JITDUMP),
    &flushed_map,
    &flushed_dump,
    &buffered_dump,
    &bare_map,
    &bare_dump,
    &lean_flushed_dump,
    &lean_buffered_dump,
};

static const struct comparison {
    const char *title;
    int ours, peer;
    const char *target;
} comparisons[] = {
    {"recording / flushed stdio, ids asked", RECORDING, FLUSHED_DUMP, "10x"},
    {"recording / flushed stdio, ids cached", RECORDING, LEAN_FLUSHED_DUMP, ""},
    {"recording / buffered stdio, ids asked", RECORDING, BUFFERED_DUMP, "3x"},
    {"recording / buffered stdio, ids cached", RECORDING, LEAN_BUFFERED_DUMP, ""},
    {"recording, 16 guest rows / recording, plain block", TABLE, RECORDING, "0.5x"},
    {"perf map / flushed stdio", MAP, FLUSHED_MAP, "1.1x"},
    {"perf map / bare write", MAP, BARE_MAP, "0.87x"},
    {"jitdump / flushed stdio, ids asked", DUMP, FLUSHED_DUMP, "1.3x"},
    {"jitdump / flushed stdio, ids cached", DUMP, LEAN_FLUSHED_DUMP, ""},
    {"jitdump / bare write", DUMP, BARE_DUMP, "0.87x"},
    {"perf map, 256 a call / flushed stdio", MAP_BATCH, FLUSHED_MAP, "10x"},
    {"jitdump, 256 a call / flushed stdio, ids asked", DUMP_BATCH, FLUSHED_DUMP, "4x"},
    {"jitdump, 256 a call / flushed stdio, ids cached", DUMP_BATCH, LEAN_FLUSHED_DUMP, ""},
};

static void complain(void *context, int status, const char *message)
{
    (void)context, (void)status;
    bench_fail("%s", message);
}

static struct jitprof *open_handle(uint32_t outputs)
{
    struct jitprof *jp;
    struct jitprof_options options = {
        .struct_size = sizeof options,
        .prefix = "EE",
        .outputs = outputs,
        .flags = outputs == JITPROF_RECORD ? 0 : JITPROF_IGNORE_ENVIRONMENT,
        .perfmap_directory = ".",
        .log = complain,
    };
    bench_require(jitprof_open(&jp, &options) == 0 && jitprof_outputs(jp) == outputs,
                  "cannot open");
    return jp;
}

static void remove_files(void)
{
    DIR *folder = opendir(".");
    bench_require(folder, "cannot list the files");
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlink(entry->d_name);
    closedir(folder);
}

struct worker {
    struct compiler compiler;
    const struct method *method;
    bool times_calls;
    uint64_t worst;
    pthread_t thread;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (int fill = 0; fill < FILLS; fill++) {
        if (fill > 0)
            jitprof_remove(worker->compiler.jp, worker->compiler.cache, BLOCKS * BLOCK_SIZE);
        for (size_t block = 0; block < BLOCKS; block += worker->method->batch) {
            uint64_t start = worker->times_calls ? jp_now() : 0;
            worker->method->announce(&worker->compiler, block);
            uint64_t taken = worker->times_calls ? jp_now() - start : 0;
            worker->worst = JP_MAX(worker->worst, taken);
        }
    }
    return NULL;
}

/* Nanoseconds per block, or of the worst call. */
static double run(const struct method *method, size_t threads, bool times_calls)
{
    struct worker workers[2];
    if (method->open)
        method->open();
    for (size_t i = 0; i < threads; i++)
        workers[i] =
            (struct worker){.compiler = {method->open ? NULL : open_handle(method->outputs),
                                         caches + i * BLOCKS * BLOCK_SIZE},
                            .method = method,
                            .times_calls = times_calls};
    uint64_t start = jp_now(), worst = 0;
    for (size_t i = 0; i < threads; i++)
        bench_require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0,
                      "no thread");
    for (size_t i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    if (method->close)
        method->close();
    double mean = (double)(jp_now() - start) / (double)(threads * BLOCKS * FILLS);
    for (size_t i = 0; i < threads; i++) {
        worst = JP_MAX(worst, workers[i].worst);
        jitprof_close(workers[i].compiler.jp);
    }
    remove_files();
    return times_calls ? (double)worst : mean;
}

static void compare(size_t threads)
{
    double means[METHODS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < METHODS; i++)
            means[i][round] = run(methods[i], threads, false);
    bench_heading(threads == 1 ? "per block, 1 thread" : "per block, 2 threads", "baseline");
    for (const struct comparison *row = comparisons; row < comparisons + JP_LENGTH(comparisons);
         row++)
        bench_row(row->title, bench_median(means[row->ours], ROUNDS),
                  bench_median(means[row->peer], ROUNDS), "ns", row->target);
}

static double worst_call(int method, size_t threads)
{
    double least = run(methods[method], threads, true);
    for (int round = 1; round < WORST_ROUNDS; round++) {
        double worst = run(methods[method], threads, true);
        least = JP_MIN(least, worst);
    }
    return least / 1000;
}

static void compare_worst_calls(size_t threads)
{
    double dump = worst_call(FLUSHED_DUMP, threads);
    bench_heading(threads == 1 ? "worst call, 1 thread" : "worst call, 2 threads", "baseline");
    bench_row("recording / flushed stdio, ids asked", worst_call(RECORDING, threads), dump, "us",
              "");
    bench_row("perf map / flushed stdio", worst_call(MAP, threads),
              worst_call(FLUSHED_MAP, threads), "us", "");
    bench_row("jitdump / flushed stdio, ids asked", worst_call(DUMP, threads), dump, "us", "");
    bench_row("perf map, 256 a call", worst_call(MAP_BATCH, threads), 0, "us", "");
    bench_row("jitdump, 256 a call", worst_call(DUMP_BATCH, threads), 0, "us", "");
}

static void measure_idle(void)
{
    const size_t calls = 100000000;
    struct jitprof *jp = open_handle(0);
    uint64_t start = jp_now();
    for (size_t i = 0; i < calls; i++)
        jitprof_add_guest(jp, caches, BLOCK_SIZE, i);
    bench_row("a call with no output", (double)(jp_now() - start) / (double)calls, 0, "ns",
              "under 2");
    jitprof_close(jp);
}

static size_t allocated(void)
{
    struct mallinfo2 use = mallinfo2();
    return use.uordblks + use.hblkhd;
}

/* The blocks come in steps of `stride`, which is odd, around the cache. */
static void measure_memory(const char *title, size_t stride)
{
    struct compiler compiler = {open_handle(JITPROF_STANDBY), caches};
    size_t before = allocated();
    for (size_t i = 0; i < BLOCKS; i++)
        add_one(&compiler, i * stride % BLOCKS);
    double each = (double)(allocated() - before) / BLOCKS - (double)strlen("EE_00100000");
    bench_row(title, each, 0, "B", "at most 100");
    jitprof_close(compiler.jp);
}

static void print_legend(void)
{
    puts("Rows are `ours / baseline`; a ratio above 1 means that jitprof is faster.\n"
         "  flushed stdio   a lock, and fflush after each block, as in Dolphin and PCSX2\n"
         "  buffered stdio  a lock and a 2 MB buffer, which a crash loses\n"
         "  ids asked       jitdump records, with getpid and gettid for each, as in PCSX2\n"
         "  ids cached      jitdump records, without those two system calls\n"
         "  bare write      one write of as many bytes, made beforehand; 0.87x is 15% slower");
}

int main(void)
{
    bench_enter_scratch();
    unsetenv("JITPROF");
    setenv(JP_HANDOVER_VARIABLE, ".", 1);
    size_t size = 2 * BLOCKS * BLOCK_SIZE;
    caches = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bench_require(caches != MAP_FAILED, "out of memory");
    memset(caches, 0x90, size);

    print_legend();
    bench_heading("at rest", "");
    measure_idle();
    measure_memory("a live block, ascending addresses", 1);
    measure_memory("a live block, descending addresses", BLOCKS - 1);
    measure_memory("a live block, scattered addresses", 20251);
    for (size_t threads = 1; threads <= 2; threads++) {
        compare(threads);
        compare_worst_calls(threads);
    }
    return 0;
}
