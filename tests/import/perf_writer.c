#include "import/perf_writer.h"

#include "base/must.h"

#include <linux/perf_event.h>
#include <zstd.h>

#define ATTR_SIZE 128

static size_t begin_record(struct image *out, uint32_t type)
{
    size_t offset = out->bytes.size;
    put_number(out, type, 4);
    put_number(out, PERF_RECORD_MISC_USER, 2);
    put_zeros(out, 2);
    return offset;
}

static void end_record(struct image *out, size_t record)
{
    patch_number(out, record + 6, out->bytes.size - record, 2);
}

static void put_task(struct image *out)
{
    put_number(out, DUMP_PID, 4);
    put_number(out, DUMP_PID, 4);
}

static size_t count_words(const uint64_t *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static void put_words(struct image *out, const uint64_t *words)
{
    for (; *words; words++)
        put_number(out, *words, 8);
}

static void end_with_identity(struct image *out, size_t record, uint64_t time)
{
    put_task(out);
    put_number(out, time, 8);
    end_record(out, record);
}

void perf_map(struct perf_file *file, uint64_t time, uint64_t start, uint64_t size,
              const char *path)
{
    struct image *out = &file->records;
    size_t record = begin_record(out, PERF_RECORD_MMAP2);
    put_task(out);
    put_words(out, (uint64_t[]){start, size, 0});
    put_zeros(out, 40);
    put_string(out, path);
    put_zeros(out, (record - out->bytes.size) % 8);
    end_with_identity(out, record, time);
}

void perf_record(struct perf_file *file, uint32_t type, uint64_t time, const uint64_t *words)
{
    size_t record = begin_record(&file->records, type);
    put_words(&file->records, words);
    end_with_identity(&file->records, record, time);
}

static void put_snapshot(struct perf_file *file, const uint64_t *words)
{
    struct image *out = &file->records;
    int pc = file->user_registers >> 32 ? 32 : 8; /* on AArch64, and on x86-64 */
    put_number(out, PERF_SAMPLE_REGS_ABI_64, 8);
    for (uint64_t mask = file->user_registers; mask; mask &= mask - 1)
        put_number(out, __builtin_ctzll(mask) == pc ? words[0] : PERF_STACK, 8);
    put_number(out, 8 * count_words(words + 1), 8);
    put_words(out, words + 1);
    put_number(out, 8 * count_words(words + 1), 8);
}

void perf_sample(struct perf_file *file, uint64_t time, const uint64_t *words)
{
    struct image *out = &file->records;
    size_t record = begin_record(out, PERF_RECORD_SAMPLE);
    put_number(out, words[0], 8);
    put_task(out);
    put_number(out, time, 8);
    if (file->user_registers) {
        put_snapshot(file, words);
    } else {
        put_words(out, (uint64_t[]){count_words(words) + 1, (uint64_t)PERF_CONTEXT_USER, 0});
        put_words(out, words);
    }
    end_record(out, record);
}

static void put_attr(struct image *out, const struct perf_file *file)
{
    size_t start = out->bytes.size;
    put_zeros(out, ATTR_SIZE);
    uint64_t stacks = file->user_registers ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER
                                           : PERF_SAMPLE_CALLCHAIN;
    uint64_t flags = 0;
    for (const int *bit = (const int[]){10, 18, 25, 0}; *bit; bit++)
        flags |= UINT64_C(1) << (out->big_endian ? 63 - *bit : *bit);
    patch_number(out, start, PERF_TYPE_SOFTWARE, 4);
    patch_number(out, start + 4, ATTR_SIZE, 4);
    patch_number(out, start + 16, 1000, 8);
    patch_number(out, start + 24, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | stacks, 8);
    patch_number(out, start + 40, flags, 8);
    patch_number(out, start + 80, file->user_registers, 8);
    patch_number(out, start + 92, 1, 4);
}

static void put_records(struct image *out, const struct perf_file *file)
{
    struct jp_span rest = jp_buffer_span(&file->records.bytes);
    if (!file->compressed_size) {
        jp_put_span(&out->bytes, rest);
        return;
    }
    ZSTD_CCtx *encoder = ZSTD_createCCtx();
    for (; rest.size; rest = jp_span_after(rest, file->compressed_size)) {
        char packed[60000];
        ZSTD_inBuffer from = {rest.data, JP_MIN(rest.size, file->compressed_size), 0};
        ZSTD_outBuffer to = {packed, sizeof packed, 0};
        jp_must(ZSTD_compressStream2(encoder, &to, &from, ZSTD_e_flush) == 0);
        size_t record = begin_record(out, file->pads_compressed ? 83 : 81);
        if (file->pads_compressed)
            put_number(out, to.pos, 8);
        jp_put_bytes(&out->bytes, packed, to.pos);
        put_zeros(out, file->pads_compressed ? -to.pos % 8 : 0);
        end_record(out, record);
    }
    ZSTD_freeCCtx(encoder);
}

static void put_feature(struct image *out, const struct perf_file *file, unsigned feature)
{
    if (feature != 2) {
        const char *text = feature == 3 ? "elsewhere" : file->architecture;
        put_number(out, strlen(text) + 1, 4);
        put_string(out, text);
    } else if (file->binary) {
        size_t entry = begin_record(out, 67);
        put_zeros(out, 4);
        put_string(out, "xxxxxxxxxxxxxxxxxxxx");
        put_zeros(out, 3);
        put_string(out, file->binary);
        end_record(out, entry);
    }
}

/* Build ids, the host's name and the architecture. */
static const unsigned features[] = {2, 3, 6};

static void put_pipe(struct image *out, const struct perf_file *file)
{
    put_number(out, 16, 8);
    size_t record = begin_record(out, 64);
    put_attr(out, file);
    end_record(out, record);
    for (size_t i = 0; file->architecture && i < JP_LENGTH(features); i++) {
        record = begin_record(out, 80);
        put_number(out, features[i], 8);
        put_feature(out, file, features[i]);
        end_record(out, record);
    }
    put_records(out, file);
}

static void put_sections(struct image *out, const struct perf_file *file)
{
    const size_t entry = ATTR_SIZE + 16, data = 104 + entry;
    put_words(out, (uint64_t[]){104, entry, 104, entry, data, 0});
    put_zeros(out, 56);
    patch_number(out, 72, 1 << 2 | 1 << 3 | 1 << 6, 8);
    put_attr(out, file);
    put_zeros(out, 16);
    put_records(out, file);
    if (!file->architecture)
        return;
    size_t table = out->bytes.size;
    patch_number(out, 48, table - data, 8);
    put_zeros(out, 16 * JP_LENGTH(features));
    for (size_t i = 0; i < JP_LENGTH(features); i++) {
        size_t start = out->bytes.size;
        put_feature(out, file, features[i]);
        patch_number(out, table + 16 * i, start, 8);
        patch_number(out, table + 16 * i + 8, out->bytes.size - start, 8);
    }
}

struct jp_buffer perf_finish(struct perf_file *file)
{
    struct image out = {.big_endian = file->records.big_endian};
    put_number(&out, UINT64_C(0x32454c4946524550), 8); /* "PERFILE2" */
    (file->is_piped ? put_pipe : put_sections)(&out, file);
    jp_buffer_free(&file->records.bytes);
    return out.bytes;
}
