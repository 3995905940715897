/* Other tools' profiles. For perf.data, an input is a whole file, or pieces: a byte for the layout,
 * and then each record without its size. A reicast profile is always whole. */
#include "fuzz/target.h"
#include "fuzz/views.h"
#include "import/perf_header.h"
#include "import/perf_writer.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <time.h>
#include <zstd.h>

#define ARENA 0x10000000
#define BINARY 0x400000
#define STACK 0x7000
#define FILE_HEADER_SIZE 104
#define SIZELESS_HEADER 6
#define X86_64_SNAPSHOT_REGISTERS 0x1c0

enum layout {
    AS_FILE = 1, /* else as a pipe */
    COMPRESSED = 2,
};

enum feature {
    COMMAND = 11,
    EVENT_NAMES = 12,
    CLOCK = 29,
};

/* ---- From pieces to perf.data ---- */

struct assembly {
    uint8_t layout;
    struct jp_buffer attributes, data, packed, features[64];
    uint64_t attribute_size;
};

static void put_record(struct jp_buffer *out, struct jp_span piece)
{
    jp_put_span(out, jp_span_head(piece, SIZELESS_HEADER));
    jp_put_fixed(out, piece.size + 2, 2);
    jp_put_span(out, jp_span_after(piece, SIZELESS_HEADER));
}

/* The stream is split between two records, wherever its middle is. */
static void put_compressed(struct assembly *assembly)
{
    size_t bound = ZSTD_compressBound(assembly->packed.size);
    char *bytes = jp_alloc(bound, 1);
    size_t size = ZSTD_compress(bytes, bound, assembly->packed.data, assembly->packed.size, 1);
    struct jp_span stream = {bytes, size};
    const struct jp_span halves[] = {jp_span_head(stream, size / 2),
                                     jp_span_after(stream, size / 2)};
    for (size_t i = 0; i < JP_LENGTH(halves); i++) {
        jp_put_fixed(&assembly->data, JP_PERF_COMPRESSED, 4);
        jp_put_fixed(&assembly->data, 0, 2);
        jp_put_fixed(&assembly->data, JP_PERF_RECORD_HEADER + halves[i].size, 2);
        jp_put_span(&assembly->data, halves[i]);
    }
    free(bytes);
}

static void sort_piece(struct assembly *assembly, struct jp_span piece)
{
    struct jp_cursor body = jp_cursor_of(piece);
    uint32_t type = jp_read_u32(&body);
    jp_read_u16(&body);
    if (assembly->layout & AS_FILE && type == JP_PERF_ATTR) {
        assembly->attribute_size = body.left + 16;
        jp_put_span(&assembly->attributes, jp_read_span(&body, body.left));
        jp_put_fixed(&assembly->attributes, FILE_HEADER_SIZE, 8);
        jp_put_fixed(&assembly->attributes, 16, 8);
    } else if (assembly->layout & AS_FILE && type == JP_PERF_FEATURE) {
        struct jp_buffer *section = &assembly->features[jp_read_u64(&body) % 64];
        jp_put_span(section, jp_read_span(&body, body.left));
    } else if (!body.failed) {
        bool is_packed = assembly->layout & COMPRESSED && type < JP_PERF_ATTR;
        put_record(is_packed ? &assembly->packed : &assembly->data, piece);
    }
}

static void put_sections(const struct assembly *assembly, struct jp_buffer *file)
{
    uint64_t present = 0, data_start = FILE_HEADER_SIZE + assembly->attributes.size;
    for (size_t i = 0; i < JP_LENGTH(assembly->features); i++)
        present |= (uint64_t)(assembly->features[i].size > 0) << i;
    const uint64_t header[] = {FILE_HEADER_SIZE,
                               assembly->attribute_size,
                               FILE_HEADER_SIZE,
                               assembly->attributes.size,
                               data_start,
                               assembly->data.size,
                               0,
                               0,
                               present,
                               0,
                               0,
                               0};
    for (size_t i = 0; i < JP_LENGTH(header); i++)
        jp_put_fixed(file, header[i], 8);
    jp_put_span(file, jp_buffer_span(&assembly->attributes));
    jp_put_span(file, jp_buffer_span(&assembly->data));
    struct jp_buffer sections = {0};
    uint64_t start = file->size + 16 * (uint64_t)__builtin_popcountll(present);
    for (; present; present &= present - 1) {
        const struct jp_buffer *feature = &assembly->features[__builtin_ctzll(present)];
        jp_put_fixed(file, start + sections.size, 8);
        jp_put_fixed(file, feature->size, 8);
        jp_put_span(&sections, jp_buffer_span(feature));
    }
    jp_put_span(file, jp_buffer_span(&sections));
    jp_buffer_free(&sections);
}

static void assemble(struct jp_span pieces, struct jp_buffer *file)
{
    struct jp_cursor first = jp_cursor_of(fuzz_take_piece(&pieces));
    struct assembly assembly = {.layout = jp_read_u8(&first)};
    while (pieces.size)
        sort_piece(&assembly, fuzz_take_piece(&pieces));
    if (assembly.packed.size)
        put_compressed(&assembly);
    jp_put_text(file, "PERFILE2");
    if (assembly.layout & AS_FILE) {
        put_sections(&assembly, file);
    } else {
        jp_put_fixed(file, 16, 8);
        if (assembly.data.data)
            jp_put_span(file, jp_buffer_span(&assembly.data));
    }
    jp_buffer_free(&assembly.attributes);
    jp_buffer_free(&assembly.data);
    jp_buffer_free(&assembly.packed);
    for (size_t i = 0; i < JP_LENGTH(assembly.features); i++)
        jp_buffer_free(&assembly.features[i]);
}

/* ---- Seeds for perf.data ---- */

#define TASK UINT64_C(0x100000001) /* a process and its thread */
#define WORDS(...)                                                   \
    ((struct jp_span){(const char *)(const uint64_t[]){__VA_ARGS__}, \
                      sizeof((uint64_t[]){__VA_ARGS__})})

static void put_piece(struct jp_buffer *seed, uint32_t type, struct jp_span body, const char *text)
{
    jp_put_fixed(seed, type, 4);
    jp_put_fixed(seed, PERF_RECORD_MISC_USER, 2);
    jp_put_span(seed, body);
    for (size_t i = 0; text && i < strlen(text) / 8 * 8 + 8; i++)
        jp_put_fixed(seed, i < strlen(text) ? (uint8_t)text[i] : 0, 1);
    bool is_stamped = type < JP_PERF_ATTR && type != PERF_RECORD_SAMPLE;
    fuzz_put_piece(seed, is_stamped ? WORDS(TASK, 900) : (struct jp_span){0});
}

static void put_header(struct jp_buffer *seed, bool copies_stack)
{
    struct perf_event_attr attribute = {
        PERF_TYPE_SOFTWARE,
        PERF_ATTR_SIZE_VER3,
        .sample_freq = 1000,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                       (copies_stack ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .freq = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .sample_regs_user = X86_64_SNAPSHOT_REGISTERS,
        .clockid = CLOCK_MONOTONIC};
    put_piece(seed, JP_PERF_ATTR, (struct jp_span){(const char *)&attribute, attribute.size}, NULL);
    put_piece(seed, JP_PERF_FEATURE, (struct jp_span){"\6\0\0\0\0\0\0\0\10\0\0\0", 12}, "x86_64");
    put_piece(seed, JP_PERF_FEATURE, WORDS(COMMAND, UINT64_C(8) << 32 | 1), "emu");
    put_piece(seed, JP_PERF_FEATURE, WORDS(EVENT_NAMES, 1, UINT64_C(8) << 32), "cycles");
    put_piece(seed, JP_PERF_FEATURE, WORDS(CLOCK, 1, 5000, 1000), NULL);
    put_piece(seed, JP_PERF_BUILD_ID, WORDS(1, 2, 3, 4), "lib.so");
    put_piece(seed, JP_PERF_TIME_CONV, WORDS(31, 1 << 30, 0), NULL);
}

static void put_mapping(struct jp_buffer *seed, uint64_t start, const char *path)
{
    put_piece(seed, PERF_RECORD_MMAP2,
              WORDS(TASK, start, 0x10000, 0, 0, 0, 0, (uint64_t)MAP_PRIVATE << 32 | PROT_EXEC),
              path);
}

static void put_run(struct jp_buffer *seed, uint8_t layout, bool copies_stack)
{
    fuzz_put_piece(seed, (struct jp_span){(const char *)&layout, 1});
    put_header(seed, copies_stack);
    put_piece(seed, PERF_RECORD_COMM, WORDS(TASK), "emu");
    put_mapping(seed, BINARY, "./emu");
    put_mapping(seed, ARENA, "//anon");
    put_mapping(seed, 2 * ARENA, copies_stack ? "./jit-1.dump" : "./jitted-1-0.so");
    for (uint64_t time = 2000; time < 5000; time += 1000)
        put_piece(seed, PERF_RECORD_SAMPLE,
                  WORDS(ARENA + 0x404, TASK, time, 4, (uint64_t)PERF_CONTEXT_USER, ARENA + 0x404,
                        ARENA + 0x2008, BINARY + 0x400, PERF_SAMPLE_REGS_ABI_64, STACK, STACK,
                        ARENA + 0x404, 32, STACK + 16, ARENA + 0x2008, 0, BINARY + 0x400, 32),
                  NULL);
    put_piece(seed, PERF_RECORD_FORK, WORDS(TASK + 1, TASK + 1, 900), NULL);
    put_piece(seed, PERF_RECORD_LOST, WORDS(0, 7), NULL);
    put_piece(seed, PERF_RECORD_EXIT, WORDS(TASK + 1, TASK + 1, 900), NULL);
}

static void put_other_machine(struct jp_buffer *seed, struct perf_file file)
{
    perf_map(&file, 1000, BINARY, 0x10000, "./emu");
    for (uint64_t time = 2000; time < 5000; time += 1000)
        perf_sample(&file, time, (const uint64_t[]){BINARY + 0x400, BINARY + 0x420, 0});
    *seed = perf_finish(&file);
}

static void write_last_seed(const char *path, const struct fuzz_target *target)
{
    struct fuzz_seeds seeds = {0};
    target->make_seeds(&seeds);
    fuzz_write(path, jp_buffer_span(&JP_LAST(&seeds.list)));
    fuzz_seeds_free(&seeds);
}

static void make_perf_seeds(struct fuzz_seeds *seeds)
{
    write_last_seed("jit-1.dump", &fuzz_jitdump);
    write_last_seed("perf-1.map", &fuzz_perfmap);
    write_last_seed("emu", &fuzz_guest_symbols);
    write_last_seed("jitted-1-0.so", &fuzz_guest_symbols);
    for (unsigned layout = 0; layout <= (AS_FILE | COMPRESSED); layout++) {
        put_run(fuzz_new_seed(seeds), (uint8_t)layout, layout == 1 || layout == 2);
        struct jp_span pieces = jp_buffer_span(&JP_LAST(&seeds->list));
        assemble(pieces, fuzz_new_seed(seeds));
    }
    put_other_machine(fuzz_new_seed(seeds),
                      (struct perf_file){.records.big_endian = true, "ppc64", .binary = "./emu"});
    put_other_machine(fuzz_new_seed(seeds), (struct perf_file){.architecture = "aarch64",
                                                               0x1ffffffff,
                                                               .compressed_size = 200,
                                                               .pads_compressed = true});
}

static bool run_perf_data(struct jp_span input)
{
    return fuzz_assembled(input, jp_is_perf_data(input) ? NULL : assemble, fuzz_view_file);
}

const struct fuzz_target fuzz_perf_data = {"perf_data", make_perf_seeds, run_perf_data};

/* ---- reicast ---- */

static void make_reprof_seeds(struct fuzz_seeds *seeds)
{
    jp_put_text(fuzz_new_seed(seeds),
                "==xx==xx==\nvaddr:\n"
                "40000000-40010000 r-xp 00000000 1f:03 512 /lib/libc.so\n"
                "50000000-50010000 r-xp 00000000 1f:03 513 /lib/libnullDC_Core.so\n"
                "60000000-60010000 rwxp 00000000 00:00 0\n"
                "==xx==xx==\nlibsym:/lib/libc.so\n00000101 32 memcpy\n00000201 0 _Z4stepi\n"
                "==xx==xx==\n.map:\nLinker script and memory map\n"
                " .text 0x00000100 0x48 main.o\n        0x00000110   main\n"
                "OUTPUT(libnullDC_Core.so elf32-littlearm)\n"
                "==xx==xx==\njitsym:SH4\n60000100 64 8C010000\n"
                "==xx==xx==\nsamples:1000\n"
                "0x60000104 0x40000104\n0x50000114 (nil)\n0x60000900 0x40000208\n");
}

const struct fuzz_target fuzz_reprof = {"reprof", make_reprof_seeds, fuzz_view_file};
