/* The readers of binaries: unwind rules, build ids and native symbols. Then the stack walker, whose
 * input is pieces: registers, stack bytes, code, declared frames, an .eh_frame, and a binary. */
#include "base/file.h"
#include "base/machine.h"
#include "events/frames.h"
#include "fuzz/target.h"
#include "support/test.h"
#include "symbols/native.h"
#include "walk/binaries.h"
#include "walk/cfi.h"
#include "walk/snapshot.h"
#include "walk/unwind_table.h"
#include "walk/unwinder.h"

#include <elf.h>
#include <fcntl.h>

#define ARENA UINT64_C(0x100000)
#define BINARY UINT64_C(0x400000)
#define STACK UINT64_C(0x7000)
#define BLOCK_SIZE UINT64_C(32)

static int open_binary(struct jp_span contents)
{
    fuzz_write(FUZZ_INPUT, contents);
    return open(FUZZ_INPUT, O_RDONLY | O_CLOEXEC);
}

static struct jp_framed_code framed(struct jp_span frames, uint64_t start, uint32_t machine)
{
    return (struct jp_framed_code){start, BLOCK_SIZE, frames, start, machine};
}

static void put_frames(struct jp_buffer *frames, uint32_t machine)
{
    uint32_t link = machine == EM_AARCH64 ? 8 : 0;
    jp_frames_put(frames, 0, jitprof_frame_sp(0, 0, 0, 0));
    jp_frames_put(frames, 0, jitprof_frame_sp(4, 8 + link, 8 + link, link));
    jp_frames_put(frames, 4, jitprof_frame_by(16, JITPROF_FRAME_CHAIN));
    jp_frames_put(frames, 16, jitprof_frame_by(28, JITPROF_FRAME_ANCHOR));
}

/* ---- Binaries ---- */

static bool read_section(struct jp_span bytes, uint32_t machine)
{
    struct jp_cfi_function function;
    size_t offset = 0, rows_read = 0;
    while (jp_cfi_next_function((struct jp_cfi_bytes){bytes, BINARY}, &offset, &function)) {
        struct jp_cfi_rows rows;
        jp_cfi_rows_begin(&rows, &function, machine, function.start);
        for (; jp_cfi_rows_next(&rows); rows_read++)
            fuzz_check(function.start <= rows.start && rows.start <= rows.end);
    }
    return rows_read > 0;
}

static void check_symbol(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink;
    fuzz_check(event->symbol.bytes.size <= event->symbol.size);
    /* Touches every byte, for the sanitizer. */
    jp_hash(event->symbol.name);
    jp_hash(event->symbol.bytes);
}

static bool read_binary(struct jp_span input)
{
    int fd = open_binary(input);
    uint16_t machine = 0;
    jp_read_at(fd, &machine, sizeof machine, offsetof(Elf64_Ehdr, e_machine));
    struct jp_unwind_table *table =
        jp_unwind_table_open(fd, machine == EM_AARCH64 ? EM_AARCH64 : EM_X86_64);
    uint64_t offsets[128];
    bool found = false;
    for (size_t i = 0; i < JP_LENGTH(offsets); i++) {
        struct jp_native_rule rule;
        offsets[i] = 13 * i;
        found |= jp_unwind_table_find(table, offsets[i], &rule);
    }
    jp_unwind_table_close(table);

    char room[JP_BUILD_ID_LIMIT];
    struct jp_native_query query = {FUZZ_INPUT, .fd = fd, .offsets = offsets,
                                    .count = JP_LENGTH(offsets), .details = true};
    jp_read_build_id(fd, room, &query.build_id);
    jp_native_symbols(&query, &(struct jp_sink){check_symbol}, NULL);
    jp_close(&fd);
    return found;
}

static bool run_binary(struct jp_span input)
{
    if (jp_span_starts(input, ELFMAG))
        return read_binary(input);
    bool accepted = read_section(input, EM_X86_64);
    return read_section(input, EM_AARCH64) || accepted;
}

static void make_binary_seeds(struct fuzz_seeds *seeds)
{
    fuzz_seed_file(seeds, SPECIMEN_INDEXED);
    fuzz_seed_file(seeds, SPECIMEN_UNINDEXED);
    struct jp_buffer frames = {0};
    put_frames(&frames, EM_X86_64);
    struct jp_framed_code code = framed(jp_buffer_span(&frames), ARENA, EM_X86_64);
    jp_frames_put_eh_frame(fuzz_new_seed(seeds), &code);
    jp_buffer_free(&frames);
}

const struct fuzz_target fuzz_eh_frame = {"eh_frame", make_binary_seeds, run_binary};

/* ---- The walker ---- */

struct registers {
    uint8_t is_aarch64, lacks_registers, reads_code, chain_depth, unused[4];
    uint64_t pc, fp, link, anchor, guest_stack, chain[4];
};

static struct jp_span memory; /* at ARENA */
static uint32_t deepest;

static size_t read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    (void)pid;
    struct jp_span there = jp_span_head(jp_span_after(memory, address - ARENA), size);
    if (there.size)
        memcpy(bytes, there.data, there.size);
    return there.size;
}

static void check_stack(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink;
    if (event->type != JP_EVENT_SAMPLE)
        return;
    const struct jp_sample *sample = &event->sample;
    fuzz_check(!sample->snapshot && sample->depth >= 1 && sample->depth <= JP_STACK_LIMIT);
    fuzz_check(sample->guest_depth <= JP_STACK_LIMIT && sample->guest_owner <= sample->depth);
    deepest = JP_MAX(deepest, sample->depth);
}

#define EMIT(type, ...) jp_emit(sink, &(struct jp_event){JP_EVENT_##type, 1, 1, 1, __VA_ARGS__})

/* Three blocks: one that declares its frames, one with an .eh_frame, and one with neither. */
static void describe_code(struct jp_sink *sink, struct jp_span *pieces)
{
    memory = fuzz_take_piece(pieces);
    struct jp_span bytes = jp_span_head(memory, memory.size < BLOCK_SIZE ? 0 : BLOCK_SIZE);
    struct jp_span frames = fuzz_take_piece(pieces), eh_frame = fuzz_take_piece(pieces);
    EMIT(MAP, .map = {ARENA, ARENA});
    EMIT(FRAMES, .frames = {ARENA + 3 * BLOCK_SIZE, BLOCK_SIZE, frames});
    EMIT(CODE, .code = {ARENA, BLOCK_SIZE, .bytes = bytes, .frames = frames});
    EMIT(CODE, .code = {ARENA + BLOCK_SIZE, BLOCK_SIZE, .eh_frame = eh_frame});
    EMIT(CODE, .code = {ARENA + 2 * BLOCK_SIZE, BLOCK_SIZE, .bytes = bytes});
}

static bool run_walker(struct jp_span input)
{
    struct registers given = {0};
    struct jp_span head = jp_span_head(fuzz_take_piece(&input), sizeof given);
    if (head.size)
        memcpy(&given, head.data, head.size);
    struct jp_snapshot snapshot = {given.pc,
                                   STACK,
                                   given.fp,
                                   given.link,
                                   .lacks_registers = given.lacks_registers & 1,
                                   .stack = fuzz_take_piece(&input)};
    struct jp_sink checker = {check_stack};
    struct jp_unwinder *unwinder =
        jp_unwinder_new(given.is_aarch64 & 1 ? EM_AARCH64 : EM_X86_64, &checker);
    struct jp_sink *sink = jp_unwinder_sink(unwinder);
    jp_unwinder_read_code_with(unwinder, given.reads_code & 1 ? read_memory : NULL);
    describe_code(sink, &input);
    struct jp_binary binary = {.fd = open_binary(input)};
    EMIT(MAP, .map = {BINARY, 0x10000, 0, jp_span_of(FUZZ_INPUT), .binary = &binary});
    EMIT(LANDMARK, .landmark = {given.anchor, .kind = JP_LANDMARK_ANCHOR});
    EMIT(LANDMARK, .landmark = {given.guest_stack, .kind = JP_LANDMARK_GUEST_STACK});
    deepest = 0;
    for (int i = 0; i < 32; i++, snapshot.pc++)
        EMIT(SAMPLE, .sample = {given.chain, given.chain_depth % (JP_LENGTH(given.chain) + 1),
                                .snapshot = &snapshot});
    jp_unwinder_free(unwinder);
    jp_close(&binary.fd);
    return deepest > 1;
}

/* A chain of frame records that leaves the copy, then an anchor and a guest stack. */
static void put_stack(struct jp_buffer *seed, uint64_t native_pc)
{
    const uint64_t words[] = {
        STACK + 16,
        ARENA + BLOCK_SIZE + 8,
        STACK + 32,
        ARENA + 2 * BLOCK_SIZE + 8,
        STACK + 0x1000,
        native_pc,
        (STACK + 48) ^ JITPROF_SEAL,
        native_pc,
        STACK + 32,
        STACK + 32,
        0,
        (STACK + 88) ^ JITPROF_SEAL,
        UINT64_C(2) << 32 | 2,
        0x80001000,
        0x80002000,
        0x80003000,
    };
    fuzz_put_piece(seed, (struct jp_span){(const char *)words, sizeof words});
}

static void put_walk(struct jp_buffer *seed, uint32_t machine, uint64_t pc, struct jp_span binary)
{
    static const char x86[BLOCK_SIZE] = "\x55\x48\x89\xe5\x53\x48\x83\xec\x18\xe8\0\0\0\0\x48\x83"
                                        "\xc4\x18\x5b\x5d\xc3\xc9\xc3\xff\x25\0\0\0\0\x0f\x05";
    static const char arm[BLOCK_SIZE] = "\x3f\x23\x03\xd5\xfd\x7b\xbf\xa9\xfd\x03\0\x91\0\0\0\x94"
                                        "\xfd\x7b\xc1\xa8\xbf\x23\x03\xd5\xc0\x03\x5f\xd6";
    Elf64_Ehdr header;
    memcpy(&header, binary.data, sizeof header);
    uint64_t native_pc = BINARY + header.e_entry + 24;
    struct registers registers = {
        machine == EM_AARCH64,
        .reads_code = 1,
        .chain_depth = 4,
        .pc = pc ? pc : native_pc - 24,
        STACK,
        ARENA + 8,
        STACK + 48,
        STACK + 88,
        {pc, ARENA + BLOCK_SIZE + 8, ARENA + 2 * BLOCK_SIZE + 8, native_pc}};
    fuzz_put_piece(seed, (struct jp_span){(const char *)&registers, sizeof registers});
    put_stack(seed, native_pc);
    for (int block = 0; block < 4; block++)
        jp_put_bytes(seed, machine == EM_AARCH64 ? arm : x86, BLOCK_SIZE);
    jp_put_text(seed, FUZZ_SEPARATOR);
    struct jp_buffer frames = {0};
    put_frames(&frames, machine);
    fuzz_put_piece(seed, jp_buffer_span(&frames));
    struct jp_framed_code code = framed(jp_buffer_span(&frames), ARENA + BLOCK_SIZE, machine);
    jp_frames_put_jitdump_unwind(seed, &code);
    jp_put_text(seed, FUZZ_SEPARATOR);
    jp_put_span(seed, jp_span_head(binary, pc ? 0 : binary.size));
    jp_buffer_free(&frames);
}

static void make_walker_seeds(struct fuzz_seeds *seeds)
{
    struct jp_span binary = test_read_file(SPECIMEN_INDEXED);
    put_walk(fuzz_new_seed(seeds), JP_HOST_MACHINE, 0, binary);
    for (uint64_t block = 0; block < 3; block++) {
        put_walk(fuzz_new_seed(seeds), EM_X86_64, ARENA + block * BLOCK_SIZE, binary);
        put_walk(fuzz_new_seed(seeds), EM_AARCH64, ARENA + block * BLOCK_SIZE, binary);
    }
}

const struct fuzz_target fuzz_walker = {"walker", make_walker_seeds, run_walker};
