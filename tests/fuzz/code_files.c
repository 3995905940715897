/* Jitdumps and perf maps. Each is read as the recorder reads it, while it grows, and the start and
 * end of each block are sampled. A jitdump may also be pieces: its header, and then its records
 * without their sizes. */
#include "base/file.h"
#include "fuzz/target.h"
#include "fuzz/views.h"
#include "import/check.h"
#include "import/dump_writer.h"
#include "import/jitdump.h"
#include "import/jitdump_records.h"
#include "import/perfmap.h"
#include "support/test.h"

#include <elf.h>
#include <fcntl.h>
#include <jitprof/jitprof.h>

#define ARENA 0x10000000
#define GROWTH_STEPS 3
#define START_TIME 1000

struct code_file {
    struct jp_sink sink;
    struct jp_sink *next;
    bool is_dump;
    size_t size;
};

static void sample_block(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_sink *next = JP_CONTAINER(sink, struct code_file, sink)->next;
    jp_emit(next, event);
    if (event->type != JP_EVENT_CODE)
        return;
    const struct jp_code *code = &event->code;
    fuzz_check(code->bytes.size == 0 || code->bytes.size == code->size);
    const uint64_t frames[] = {code->start, code->start + code->size};
    jp_emit(next,
            &(struct jp_event){JP_EVENT_SAMPLE, 1, 1, event->time + 1, .sample = {frames, 2}});
}

static int read_growing(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                        struct jp_error *error)
{
    (void)wanted, (void)error;
    struct code_file *file = input->state;
    file->next = sink;
    jp_emit(sink, &(struct jp_event){JP_EVENT_SESSION,
                                     .session = {jp_span_of("fuzz"), .machine = EM_X86_64}});
    struct jp_perfmap map = {.stream = jp_stream_of(input->fd), input->path, .pid = 1};
    struct jp_jitdump dump = {.stream = map.stream, input->path, .pid = 1, .now = UINT32_MAX};
    for (uint64_t step = 1; step <= GROWTH_STEPS; step++) {
        struct jp_arrival arrival = {(step - 1) * START_TIME, step * START_TIME};
        map.stream.limit = dump.stream.limit = file->size * step / GROWTH_STEPS;
        if (file->is_dump)
            jp_jitdump_read(&dump, step == 1 ? START_TIME : UINT64_MAX, arrival,
                            step == GROWTH_STEPS, &file->sink);
        else
            jp_perfmap_read(&map, arrival, step == GROWTH_STEPS, &file->sink);
    }
    jp_stream_free(&map.stream);
    jp_jitdump_reset(&dump);
    return 0;
}

static bool follow(struct jp_span contents, bool is_dump)
{
    static const struct jp_input_format format = {.read = read_growing};
    struct code_file file = {{sample_block}, .is_dump = is_dump, .size = contents.size};
    fuzz_write(FUZZ_INPUT, contents);
    struct jp_input input = {FUZZ_INPUT, open(FUZZ_INPUT, O_RDONLY | O_CLOEXEC), .format = &format,
                             .state = &file};
    bool accepted = fuzz_view_input(&input, jp_hash(contents));
    jp_close(&input.fd);
    return accepted;
}

/* ---- Seeds ---- */

static void announce(struct jitprof *jp, const char *const *names, size_t count)
{
    static const struct jitprof_line lines[] = {{0, 10, "a.js"}, {4, 20, NULL}, {8, 5, "b.js"}};
    static const char code[16] = "\x55\x48\x89\xe5\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x5d\xc3";
    const struct jitprof_frame_rule rule = jitprof_frame_by(0, JITPROF_FRAME_CHAIN);
    const char *arena = (const char *)ARENA; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; i < count; i++) {
        struct jitprof_block block = {sizeof block, arena + 0x400 * (i % 4), sizeof code, names[i],
                                      .view = code};
        block.lines = lines;
        block.line_count = i < 3 ? JP_LENGTH(lines) : 0;
        block.frames = &rule;
        block.frame_count = i == 0;
        fuzz_check(jitprof_add_blocks(jp, &block, 1) == 0);
    }
    fuzz_check(jitprof_move(jp, arena, arena + 0x2000) == 0);
}

/* What the library writes for blocks with these names. */
static struct jp_span written_for(uint32_t output, const char *const *names, size_t count)
{
    struct jitprof_options options = {sizeof options, .outputs = output, JITPROF_IGNORE_ENVIRONMENT,
                                      ".", "."};
    struct jitprof *jp;
    char path[4096];
    fuzz_check(jitprof_open(&jp, &options) == 0);
    announce(jp, names, count);
    fuzz_check(jitprof_output_path(jp, output, path, sizeof path) == 0);
    jitprof_close(jp);
    return test_read_file(path);
}

static const char *const runtime_names[] = {
    "JS:^f a.js:3:1",
    "JS:*get size /b.js:10:2",
    "JIT_PPC_main_80003100",
    "a64_0000000080001000_fpcr00000000",
    "a32_t00001000_ee_fpcr00000000",
    "guest-0x400000",
    "TRACE-1$main$12",
    "py::f:/a.py",
    "$lists:map/2-CodeInfoPrologue",
    "int Split.hot(int) (c2)",
    "void [app] A::B()[OptimizedTier1]",
    "EE_0010ABCD",
};

static void make_map_seeds(struct fuzz_seeds *seeds)
{
    jp_put_span(fuzz_new_seed(seeds),
                written_for(JITPROF_PERFMAP, runtime_names, JP_LENGTH(runtime_names)));
    jp_put_text(fuzz_new_seed(seeds), "\xef\xbb\xbf"
                                      "0x1000 0x20 first\r\n\r\n1010 20 second");
}

/* Times and process ids are replaced, so that the seed is the same in every run. */
static void split_dump(struct jp_span dump, struct jp_buffer *seed)
{
    struct jp_jitdump_header header;
    memcpy(&header, dump.data, sizeof header);
    header.pid = 1;
    header.time = START_TIME;
    fuzz_put_piece(seed, jp_span_after((struct jp_span){(char *)&header, sizeof header}, 4));
    struct jp_cursor records = jp_cursor_of(jp_span_after(dump, sizeof header));
    for (uint64_t time = START_TIME; records.left; time += 100) {
        uint32_t type = jp_read_u32(&records);
        struct jp_span body = jp_span_after(jp_read_span(&records, jp_read_u32(&records) - 8), 8);
        jp_put_fixed(seed, type, 4);
        jp_put_fixed(seed, time, 8);
        if (type == JP_JITDUMP_LOAD || type == JP_JITDUMP_MOVE) {
            jp_put_fixed(seed, UINT64_C(0x100000001), 8);
            body = jp_span_after(body, 8);
        }
        fuzz_put_piece(seed, body);
    }
}

static void assemble_dump(struct jp_span pieces, struct jp_buffer *file)
{
    jp_put_fixed(file, JP_JITDUMP_MAGIC, 4);
    jp_put_span(file, fuzz_take_piece(&pieces));
    while (pieces.size) {
        struct jp_span piece = fuzz_take_piece(&pieces);
        jp_put_span(file, jp_span_head(piece, 4));
        jp_put_fixed(file, piece.size + 4, 4);
        jp_put_span(file, jp_span_after(piece, 4));
    }
}

static void make_dump_seeds(struct fuzz_seeds *seeds)
{
    split_dump(written_for(JITPROF_JITDUMP, runtime_names, 5), fuzz_new_seed(seeds));
    struct jp_span pieces = jp_buffer_span(seeds->list.items);
    struct dump swapped = {.image.big_endian = true, .time = START_TIME};
    dump_header(&swapped);
    dump_lines(&swapped, ARENA,
               (const struct dump_line[]){{ARENA, 1, "a.c"}, {ARENA + 4, 2, "\xff"}, {0}});
    dump_pad(&swapped, dump_load(&swapped, ARENA, 16, "first"), 5);
    dump_other(&swapped, 9, 8);
    dump_move(&swapped, ARENA, ARENA + 64, 16, 0);
    *fuzz_new_seed(seeds) = swapped.image.bytes;
    assemble_dump(pieces, fuzz_new_seed(seeds));
}

/* ---- Targets ---- */

static bool run_map(struct jp_span input)
{
    return follow(input, false);
}

static bool follow_dump(struct jp_span file)
{
    return follow(file, true);
}

static bool run_dump(struct jp_span input)
{
    return fuzz_assembled(input, jp_is_jitdump(input) ? NULL : assemble_dump, follow_dump);
}

static bool check_file(struct jp_span file)
{
    struct jp_check check = {.kept = 3};
    fuzz_write(FUZZ_INPUT, file);
    bool accepted = jp_check_file(&check, FUZZ_INPUT, NULL) == 0;
    for (size_t fault = 0; fault < JP_FAULTS; fault++)
        JP_EACH (finding, &check.faults[fault].first)
            fuzz_check(finding->offset <= file.size && *finding->detail);
    jp_check_free(&check);
    return accepted;
}

static bool run_check(struct jp_span input)
{
    struct jp_span rest = input;
    bool has_pieces = fuzz_take_piece(&rest).size < input.size;
    return fuzz_assembled(input, has_pieces ? assemble_dump : NULL, check_file);
}

static void make_check_seeds(struct fuzz_seeds *seeds)
{
    make_dump_seeds(seeds);
    make_map_seeds(seeds);
}

const struct fuzz_target fuzz_checker = {"checker", make_check_seeds, run_check};
const struct fuzz_target fuzz_perfmap = {"perfmap", make_map_seeds, run_map};
const struct fuzz_target fuzz_jitdump = {"jitdump", make_dump_seeds, run_dump};
