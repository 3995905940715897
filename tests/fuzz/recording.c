/* An input is a whole recording, or its records as pieces: a type and a body each. */
#include "base/clock.h"
#include "events/encoder.h"
#include "events/frames.h"
#include "events/reader.h"
#include "events/tables.h"
#include "fuzz/target.h"
#include "fuzz/views.h"

#include <elf.h>

#define ARENA 0x100000
#define BINARY 0x400000
#define GUEST 0x80001000

#define TEXT(literal) ((struct jp_span){literal, sizeof(literal) - 1})
#define X86_CODE TEXT("\x55\x48\x89\xe5\x74\x05\xe8\x15\0\0\0\x48\xff\xc0\x5d\xc3")
#define MIPS_CODE TEXT("\x01\0\x42\x24\xfe\xff\0\x10\x08\0\xe0\x03")

struct scene {
    struct jp_buffer *seed;
    struct jp_encoder encoder;
    uint64_t time;
    uint32_t pid;
};

static void put_event(struct scene *scene, struct jp_event event)
{
    event.time = scene->time += JP_MILLISECOND;
    event.pid = scene->pid;
    event.tid = event.tid ? event.tid : event.pid;
    char *record = jp_alloc(jp_encoder_prepare(&scene->encoder, &event), 1);
    size_t size = (size_t)(jp_encoder_write(&scene->encoder, &event, record) - record);
    jp_put_bytes(scene->seed, record, 1);
    fuzz_put_piece(scene->seed, jp_span_after((struct jp_span){record, size}, JP_RECORD_PREFIX));
    free(record);
}

#define PUT(type, ...) put_event(scene, (struct jp_event){JP_EVENT_##type, __VA_ARGS__})

static void put_samples(struct scene *scene, uint32_t flags)
{
    static const uint64_t frames[] = {BINARY + 0x104, ARENA + 11, ARENA + 0x2b, BINARY + 0x108};
    static const uint64_t calls[] = {GUEST + 4, GUEST + 0x104};
    PUT(SAMPLE, .sample = {frames, 4, .flags = flags});
    PUT(SAMPLE, .sample = {frames + 1, 3, calls, 2, .guest_owner = 2, .missed = 1});
    PUT(SAMPLE, .sample = {frames + 2, 1, calls, 1, .flags = flags, .counter = 1, .period = 9});
}

static void put_guest_blocks(struct scene *scene)
{
    struct jp_buffer rows = {0}, lines = {0};
    struct jp_guest_row row = {.guest_pc = GUEST};
    struct jp_line line = {0};
    for (uint32_t i = 0; i < 3; i++) {
        jp_guest_row_put(&rows, &row, (struct jp_guest_row){4 + 3 * i, GUEST + 0x80 * i, 4});
        jp_line_put(&lines, &line, (struct jp_line){4 * i, 1 + i, 1, TEXT("symbols")});
    }
    struct jp_code code = {ARENA, 16, TEXT("enemy"), .owner = 1, JP_CODE_HAS_GUEST_PC, GUEST};
    code.tier = 2;
    code.module = TEXT("game");
    code.bytes = X86_CODE;
    code.guest_rows = jp_buffer_span(&rows);
    code.guest_bytes = MIPS_CODE;
    code.guest_arch = TEXT("mipsel");
    code.lines = jp_buffer_span(&lines);
    PUT(CODE, .code = code);
    PUT(CODE, .code = {ARENA + 0x20, 16, TEXT("enter"), .owner = 1, .kind = JP_CODE_DISPATCHER,
                       .bytes = X86_CODE});
    PUT(GUEST_SYMBOL, .symbol = {GUEST, 0x100, TEXT("_Z4stepi"), .lines = code.lines});
    jp_buffer_free(&rows);
    jp_buffer_free(&lines);
}

static void play_emulator(struct scene *scene)
{
    PUT(GUEST_FILE, .guest_file = {TEXT("symbols"), TEXT("game"), 0x100, 0xffffffff});
    PUT(LANDMARK, .landmark = {0x7000, 1048, JP_LANDMARK_GUEST_STACK, TEXT("game")});
    for (uint32_t frame = 0; frame < 2; frame++) {
        PUT(MARK, .mark = {JP_MARK_FRAME});
        put_guest_blocks(scene);
        PUT(MARK, .mark = {JP_MARK_COMPILE, 3 * JP_MILLISECOND / 2, GUEST});
        put_samples(scene, frame ? JP_SAMPLE_INTERPRETING | JP_SAMPLE_GUEST_CUT : 0);
        PUT(MARK, .mark = {JP_MARK_INVALIDATE + frame, 0, GUEST, 4, TEXT("full")});
        PUT(REMOVE, .remove = {ARENA, 0x100, 1});
    }
    PUT(MARK, .mark = {JP_MARK_FRAME});
}

static void play_family(struct scene *scene)
{
    PUT(THREAD, .tid = 3, .task = {TEXT("worker"), 1, 1});
    PUT(MAP, .map = {ARENA, 0x20, 0, TEXT("/memfd:code"), .flags = JP_MAP_SHARED});
    PUT(CODE, .code = {ARENA + 0x80, 16, TEXT("moved"), JP_SOURCE_JITDUMP});
    PUT(MOVE, .move = {ARENA + 0x80, ARENA, 16});
    scene->pid = 2;
    PUT(FORK, .task = {{0}, 1, 1});
    put_samples(scene, JP_SAMPLE_CUT | JP_SAMPLE_KERNEL);
    PUT(CODE, .code = {ARENA + 0x20, 16, TEXT("JIT_PPC_main_80001000"), JP_SOURCE_PERFMAP,
                       .lateness = JP_SECOND});
    PUT(CODE,
        .code = {ARENA + 0x20, 16, TEXT("py::f:a.py"), JP_SOURCE_PERFMAP, .lateness = JP_SECOND});
    PUT(EXEC, .task = {TEXT("child")});
    put_samples(scene, JP_SAMPLE_WAITING);
    PUT(EXIT, .tid = 2);
}

static void play_script(struct scene *scene)
{
    static const char *const names[] = {"JS:^outer /a.js:1:1", "JS:^inner /a.js:5:1",
                                        "JS:*outer /a.js:1:1"};
    for (uint32_t i = 0; i < JP_LENGTH(names); i++) {
        struct jp_buffer lines = {0};
        struct jp_line line = {0};
        jp_line_put(&lines, &line, (struct jp_line){0, i ? 6 : 2, 1, TEXT("/a.js")});
        PUT(CODE, .code = {ARENA + 0x40 - 0x20 * i, 16, jp_span_of(names[i]), JP_SOURCE_JITDUMP,
                           .bytes = X86_CODE, .lines = jp_buffer_span(&lines)});
        jp_buffer_free(&lines);
    }
    put_samples(scene, 0);
}

static void put_scene(struct jp_buffer *seed, void (*play)(struct scene *))
{
    struct scene *scene = &(struct scene){.seed = seed, .pid = 1};
    PUT(SESSION, .session = {TEXT("signal"), TEXT("emu"), EM_X86_64, 1});
    PUT(COUNTER, .counter = {0, TEXT("cpu-time"), JP_MILLISECOND, JP_COUNTER_TIME});
    PUT(COUNTER, .counter = {1, TEXT("cycles"), 1000});
    PUT(MAP, .map = {ARENA, ARENA, 0, TEXT("//anon")});
    PUT(MAP, .map = {BINARY, 0x1000, 0, TEXT("emu"), TEXT("id")});
    PUT(SYMBOL, .symbol = {0x100, 16, TEXT("native"), TEXT("emu"), TEXT("id"), .bytes = X86_CODE});
    play(scene);
    PUT(LOST, .lost = {3, JP_LOSS_THROTTLE});
    PUT(TOTAL, .total = {1, 5000, 10, 9});
    PUT(NOTE, .note = TEXT("A note."));
    PUT(END, .tid = 1);
    jp_encoder_free(&scene->encoder);
}

static void assemble(struct jp_span pieces, struct jp_buffer *file)
{
    struct jp_recording_header header = jp_recording_header(0);
    jp_put_bytes(file, &header, sizeof header);
    while (pieces.size) {
        struct jp_span piece = fuzz_take_piece(&pieces);
        if (piece.size <= sizeof(uint64_t))
            continue;
        jp_put_bytes(file, piece.data, 1);
        jp_put_fixed(file, piece.size - 1, 4);
        jp_put_span(file, jp_span_after(piece, 1));
    }
}

static void make_seeds(struct fuzz_seeds *seeds)
{
    fuzz_write("symbols", TEXT("80001000 00000040 T jump\n80001040 T walk\n"));
    put_scene(fuzz_new_seed(seeds), play_emulator);
    put_scene(fuzz_new_seed(seeds), play_family);
    put_scene(fuzz_new_seed(seeds), play_script);
    struct jp_span pieces = jp_buffer_span(seeds->list.items);
    assemble(pieces, fuzz_new_seed(seeds));
}

static bool run(struct jp_span input)
{
    return fuzz_assembled(input, jp_is_recording(input) ? NULL : assemble, fuzz_view_file);
}

const struct fuzz_target fuzz_recording = {"recording", make_seeds, run};
