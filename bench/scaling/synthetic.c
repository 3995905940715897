#include "synthetic.h"

#include "events/tables.h"
#include "events/writer.h"
#include "support/bench.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_PID = 1000,
    BLOCK_SIZE = 64,
    GUEST_SIZE = 16,
    FRAME_SAMPLES = 16,
    CALL_PATHS = 256
};
#define ARENA UINT64_C(0x7f0000000000)
#define GUEST UINT64_C(0x80000000)

struct emulator {
    const struct shape *shape;
    struct jp_writer writer;
    struct jp_event now; /* only its time, pid and tid count */
    uint64_t seed, compiled;
    struct jp_buffer rows;
};

static uint64_t random_below(struct emulator *emulator, uint64_t limit)
{
    return jp_hash_mix(1, ++emulator->seed) % limit;
}

static void emit(struct emulator *emulator, struct jp_event event)
{
    event.time = emulator->now.time++;
    event.pid = event.pid ? event.pid : emulator->now.pid;
    event.tid = event.tid                        ? event.tid
                : event.pid == emulator->now.pid ? emulator->now.tid
                                                 : event.pid;
    jp_emit(&emulator->writer.sink, &event);
}

static void compile(struct emulator *emulator)
{
    static const char host[BLOCK_SIZE] = "\x48\x89\xc8\x48\x01\xd0", guest[GUEST_SIZE];
    uint64_t slot = emulator->compiled++ % emulator->shape->cache,
             guest_pc = GUEST + slot * GUEST_SIZE;
    if (slot == 0) {
        emit(emulator,
             (struct jp_event){JP_EVENT_MARK, FIRST_PID, .mark = {.kind = JP_MARK_FLUSH}});
        emit(emulator,
             (struct jp_event){JP_EVENT_REMOVE, FIRST_PID, .remove = {ARENA, UINT32_MAX, 1}});
    }
    char name[32];
    snprintf(name, sizeof name, "CPU_%08" PRIX64, guest_pc);
    emit(emulator, (struct jp_event){JP_EVENT_MARK, FIRST_PID,
                                     .mark = {JP_MARK_COMPILE, 1, .guest_pc = guest_pc}});
    emit(emulator,
         (struct jp_event){
             JP_EVENT_CODE, FIRST_PID,
             .code = {ARENA + slot * BLOCK_SIZE, BLOCK_SIZE, jp_span_of(name), .owner = 1,
                      .flags = JP_CODE_HAS_GUEST_PC, .guest_pc = guest_pc, .tier = 1,
                      .bytes = {host, sizeof host}, .guest_rows = jp_buffer_span(&emulator->rows),
                      .guest_bytes = {guest, sizeof guest}, .guest_arch = jp_span_of("mipsel")}});
}

/* Low blocks are hotter, and callers come from a limited number of paths, as in a real program. */
static void take_sample(struct emulator *emulator)
{
    uint64_t frames[JP_STACK_LIMIT], live = (emulator->compiled - 1) % emulator->shape->cache + 1;
    uint64_t path = random_below(emulator, CALL_PATHS);
    frames[0] = ARENA + random_below(emulator, 1 + random_below(emulator, live)) * BLOCK_SIZE +
                random_below(emulator, 4) * 16;
    for (uint64_t i = 1; i < emulator->shape->depth; i++)
        frames[i] = ARENA +
                    jp_hash_mix(i, path >> (i * 8 / emulator->shape->depth)) % JP_MIN(live, 64) *
                        BLOCK_SIZE +
                    8;
    emit(emulator,
         (struct jp_event){JP_EVENT_SAMPLE,
                           .sample = {frames, .depth = (uint32_t)emulator->shape->depth}});
}

static void switch_task(struct emulator *emulator, uint64_t sample)
{
    const struct shape *shape = emulator->shape;
    uint32_t pid =
        FIRST_PID + (uint32_t)(sample * shape->processes / shape->samples * shape->threads);
    if (pid != emulator->now.pid)
        emit(emulator,
             (struct jp_event){JP_EVENT_FORK, pid,
                               .task = {.parent_pid = FIRST_PID, .parent_tid = FIRST_PID}});
    emulator->now.pid = pid;
    emulator->now.tid = pid + (uint32_t)(sample % shape->threads);
}

static void write_symbols(const char *path, const struct shape *shape)
{
    char name[256];
    snprintf(name, sizeof name, "%s.sym", path);
    FILE *file = fopen(name, "w");
    bench_require(file, "cannot write %s", name);
    for (uint64_t i = 0; i < shape->symbols; i++)
        fprintf(file, "%08" PRIx64 " T function_%" PRIu64 "\n", GUEST + i * 4 * GUEST_SIZE, i);
    fclose(file);
}

void write_synthetic(const char *path, const struct shape *shape, uint64_t seed)
{
    struct emulator emulator = {
        shape, .now = {.time = JP_SECOND, .pid = FIRST_PID, .tid = FIRST_PID}, .seed = seed << 40};
    struct jp_guest_row previous = {0};
    for (uint64_t i = 0; i < 4; i++)
        jp_guest_row_put(&emulator.rows, &previous, (struct jp_guest_row){16 * i, 4 * i, 4});
    jp_writer_init(&emulator.writer, open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), path, 0);
    emit(&emulator, (struct jp_event){JP_EVENT_SESSION,
                                      .session = {jp_span_of("synthetic"), .machine = EM_X86_64}});
    emit(&emulator,
         (struct jp_event){JP_EVENT_COUNTER, .counter = {0, jp_span_of("cpu-time"), JP_MILLISECOND,
                                                         JP_COUNTER_TIME}});
    emit(&emulator,
         (struct jp_event){JP_EVENT_MAP, .map = {ARENA, UINT32_MAX, .path = jp_span_of("//anon")}});
    for (uint64_t sample = 0; sample < shape->samples; sample++) {
        while (emulator.compiled < JP_MAX(64, sample * shape->blocks / shape->samples))
            compile(&emulator);
        switch_task(&emulator, sample);
        if (sample % FRAME_SAMPLES == 0)
            emit(&emulator, (struct jp_event){JP_EVENT_MARK, .mark = {.kind = JP_MARK_FRAME}});
        emulator.now.time += JP_MILLISECOND;
        take_sample(&emulator);
    }
    emit(&emulator, (struct jp_event){.type = JP_EVENT_END});
    bench_require(jp_writer_flush(&emulator.writer, NULL) == 0, "cannot write %s", path);
    close(emulator.writer.fd);
    jp_writer_free(&emulator.writer);
    jp_buffer_free(&emulator.rows);
    write_symbols(path, shape);
}
