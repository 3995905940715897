#include "fixture.h"

#include "base/machine.h"
#include "base/must.h"
#include "base/table.h"
#include "events/frames.h"
#include "events/handover.h"
#include "events/reader.h"
#include "events/tables.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

char logged[4096];

static void note(void *context, int status, const char *message)
{
    (void)context;
    size_t used = strlen(logged);
    snprintf(logged + used, sizeof logged - used, "%d %s\n", status, message);
}

struct jitprof_options options_for(uint32_t outputs, const char *prefix)
{
    unsetenv("JITPROF");
    unsetenv("JITPROF_DIR");
    unsetenv("PERF_BUILDID_DIR");
    setenv(JP_HANDOVER_VARIABLE, outputs & JITPROF_RECORD ? "." : "", 1);
    return (struct jitprof_options){.struct_size = sizeof(struct jitprof_options),
                                    .prefix = prefix,
                                    .outputs = outputs,
                                    .perfmap_directory = ".",
                                    .log = note};
}

struct jitprof *open_with(uint32_t outputs, const char *prefix)
{
    struct jitprof *jp;
    struct jitprof_options options = options_for(outputs, prefix);
    require(jitprof_open(&jp, &options) == 0, "cannot open a handle: %s", logged);
    return jp;
}

char *make_cache(size_t size)
{
    char *cache = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require_true(cache != MAP_FAILED);
    for (size_t i = 0; i < size; i++)
        cache[i] = (char)(1 + i % 251);
    return cache;
}

const char *path_of(uint32_t output, pid_t pid)
{
    if (output == JITPROF_RECORD)
        return test_format("%d-1.jitprof", pid);
    return output == JITPROF_PERFMAP ? test_format("perf-%d.map", pid)
                                     : test_format("jit-%d.dump", pid);
}

struct reading {
    struct jp_sink sink;
    JP_ARRAY(struct sighting) blocks;
    struct jp_buffer trace;
    uint64_t base;
};

static uint64_t take_number(struct jp_span *line)
{
    struct jp_span digits = jp_take_until(line, ' ');
    uint64_t value;
    require(digits.size && strspn(digits.data, "0123456789abcdef") == digits.size &&
                jp_take_hex(&digits, &value),
            "not bare hex: %.*s", JP_SPAN_ARGS(digits));
    return value;
}

static void read_map(const char *path, struct reading *reading)
{
    struct jp_span text = test_read_file(path);
    require(!text.size || jp_span_ends(text, "\n"), "%s ends within a line", path);
    while (text.size) {
        struct jp_span line = jp_take_until(&text, '\n');
        uint64_t start = take_number(&line), size = take_number(&line);
        require_true(line.size >= 3);
        JP_PUSH(&reading->blocks, (struct sighting){.start = start, .size = size, .name = line});
        for (; line.size; line = jp_span_after(line, jp_utf8_size(line)))
            require_true(jp_utf8_size(line) && (unsigned char)line.data[0] >= ' ');
    }
}

const struct dump_record *dump_records(const char *path)
{
    struct jp_cursor file = jp_cursor_of(test_read_file(path));
    struct jp_jitdump_header header;
    require_true(file.left >= sizeof header);
    memcpy(&header, jp_read_span(&file, sizeof header).data, sizeof header);
    require_true(header.magic == 0x4A695444 && header.version == 1 && header.size == 40);
    require_true(header.machine == JP_HOST_MACHINE && header.flags == 0);
    assert_contains(path, test_format("jit-%u.dump", header.pid));
    JP_ARRAY(struct dump_record) records = {0};
    while (file.left) {
        struct dump_record record;
        record.prefix.type = jp_read_u32(&file);
        record.prefix.size = jp_read_u32(&file);
        record.prefix.time = jp_read_u64(&file);
        record.body = jp_read_span(&file, record.prefix.size - sizeof record.prefix);
        require(!file.failed && record.prefix.type <= JP_JITDUMP_UNWIND, "a torn record in %s",
                path);
        require_true(record.prefix.type != JP_JITDUMP_CLOSE || !file.left);
        JP_PUSH(&records, record);
    }
    JP_PUSH(&records, (struct dump_record){0});
    return test_keep(records.items);
}

static void read_dump(const char *path, struct reading *reading)
{
    struct jp_table indexes = {0};
    uint64_t lines_for = 0;
    for (const struct dump_record *record = dump_records(path); record->prefix.size; record++) {
        struct jp_cursor body = jp_cursor_of(record->body);
        if (record->prefix.type == JP_JITDUMP_LINES) {
            require(!lines_for, "two line tables in a row");
            lines_for = jp_read_u64(&body);
        }
        if (record->prefix.type != JP_JITDUMP_LOAD)
            continue;
        struct jp_jitdump_load load;
        require_true(body.left > sizeof load);
        memcpy(&load, jp_read_span(&body, sizeof load).data, sizeof load);
        struct sighting block = {.start = load.address, .size = load.size};
        block.name = jp_read_string(&body);
        block.bytes = jp_read_span(&body, load.size);
        require_true(!body.failed && !body.left && load.virtual_address == load.address);
        require(!lines_for || lines_for == load.address, "a line table before another block");
        lines_for = 0;
        require(jp_table_get(&indexes, load.index, 0) == JP_NONE, "a code index is used twice");
        jp_must(jp_table_set(&indexes, load.index, 0, 0));
        JP_PUSH(&reading->blocks, block);
    }
    jp_table_free(&indexes);
}

static struct jp_span keep_span(struct jp_span span)
{
    return (struct jp_span){test_keep(jp_copy(span)), span.size};
}

static void collect_block(struct jp_sink *sink, const struct jp_event *event)
{
    const struct jp_code *code = &event->code;
    if (event->type == JP_EVENT_CODE)
        JP_PUSH(&JP_CONTAINER(sink, struct reading, sink)->blocks,
                (struct sighting){code->start, code->size, keep_span(code->name),
                                  keep_span(code->bytes)});
}

static void read_recording(const char *path, struct reading *reading)
{
    static struct jp_reader reader;
    struct jp_error error;
    int fd = open(path, O_RDONLY);
    require(jp_reader_init(&reader, fd, path, &error) == 0 &&
                jp_reader_read(&reader, UINT64_MAX, &reading->sink, &error) == 0,
            "%s", error.message);
    jp_reader_free(&reader);
    close(fd);
}

struct sightings blocks_in(uint32_t output, const char *path)
{
    struct reading reading = {.sink = {collect_block}};
    JP_RESERVE(&reading.blocks, 1);
    if (output == JITPROF_RECORD)
        read_recording(path, &reading);
    else
        (output == JITPROF_PERFMAP ? read_map : read_dump)(path, &reading);
    return (struct sightings){test_keep(reading.blocks.items), reading.blocks.count};
}

static const char *keep_text(struct jp_buffer *text)
{
    jp_buffer_text(text);
    return test_keep(text->data);
}

const char *names_in(uint32_t output)
{
    struct jp_buffer names = {0};
    struct sightings blocks = blocks_in(output, path_of(output, getpid()));
    JP_EACH (block, &blocks)
        jp_put_format(&names, "%.*s ", JP_SPAN_ARGS(block->name));
    return keep_text(&names);
}

static void trace_number(struct jp_buffer *trace, const char *key, uint64_t value)
{
    if (value)
        jp_put_format(trace, " %s=%" PRIx64, key, value);
}

static void trace_text(struct jp_buffer *trace, const char *key, struct jp_span text)
{
    if (text.size)
        jp_put_format(trace, " %s=%.*s", key, JP_SPAN_ARGS(text));
}

static void trace_frames(struct jp_buffer *trace, struct jp_span frames)
{
    struct jp_cursor packed = jp_cursor_of(frames);
    for (struct jitprof_frame_rule rule = {0}; jp_frames_next(&packed, &rule);)
        jp_put_format(trace, " rule=%x:%u:%u", rule.offset, rule.base, rule.pushed);
}

static void trace_code(struct jp_buffer *trace, const struct jp_code *code)
{
    jp_put_format(trace, " %.*s", JP_SPAN_ARGS(code->name));
    if (code->flags & JP_CODE_HAS_GUEST_PC)
        jp_put_format(trace, " pc=%" PRIx64, code->guest_pc);
    trace_number(trace, "cold", (code->flags & JP_CODE_COLD) != 0);
    trace_number(trace, "replayed", (code->flags & JP_CODE_REPLAYED) != 0);
    trace_number(trace, "source", code->source);
    trace_number(trace, "kind", code->kind);
    trace_number(trace, "tier", code->tier);
    trace_text(trace, "module", code->module);
    trace_text(trace, "arch", code->guest_arch);
    trace_text(trace, "guest", code->guest_bytes);
    struct jp_cursor table = jp_cursor_of(code->guest_rows);
    for (struct jp_guest_row row = {.guest_pc = code->guest_pc}; jp_guest_row_next(&table, &row);)
        jp_put_format(trace, " row=%" PRIx64 ":%" PRIx64 ":%u", row.offset, row.guest_pc,
                      row.guest_size);
    table = jp_cursor_of(code->lines);
    for (struct jp_line row = {0}; jp_line_next(&table, &row);)
        jp_put_format(trace, " line=%" PRIx64 ":%.*s:%u", row.offset, JP_SPAN_ARGS(row.file),
                      row.line);
    trace_frames(trace, code->frames);
}

static void trace_place(struct reading *reading, const char *word, uint64_t start, uint64_t size)
{
    jp_put_format(&reading->trace, "%s %" PRIx64 "+%" PRIx64, word,
                  start ? start - reading->base : 0, size);
}

static void trace_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct reading *reading = JP_CONTAINER(sink, struct reading, sink);
    struct jp_buffer *trace = &reading->trace;
    switch (event->type) {
    case JP_EVENT_CODE:
        trace_place(reading, "code", event->code.start, event->code.size);
        trace_code(trace, &event->code);
        break;
    case JP_EVENT_MOVE:
        trace_place(reading, "move", event->move.from, event->move.size);
        trace_number(trace, "to", event->move.to - reading->base);
        break;
    case JP_EVENT_REMOVE:
        trace_place(reading, "remove", event->remove.start, event->remove.size);
        break;
    case JP_EVENT_FRAMES:
        trace_place(reading, "frames", event->frames.start, event->frames.size);
        trace_frames(trace, event->frames.frames);
        break;
    case JP_EVENT_LANDMARK:
        trace_place(reading, event->landmark.kind == JP_LANDMARK_ANCHOR ? "anchor" : "stack",
                    event->landmark.address, event->landmark.size);
        trace_text(trace, "module", event->landmark.module);
        trace_number(trace, "other_thread", event->tid != event->pid);
        break;
    case JP_EVENT_MARK:
        jp_put_format(trace, "mark %u", event->mark.kind);
        trace_number(trace, "took_1ms", event->mark.duration >= 1000000);
        trace_number(trace, "pc", event->mark.guest_pc);
        trace_number(trace, "size", event->mark.guest_size);
        trace_text(trace, "reason", event->mark.reason);
        break;
    case JP_EVENT_GUEST_SYMBOL:
        jp_put_format(trace, "symbol %" PRIx64 "+%" PRIx64 " %.*s", event->symbol.start,
                      event->symbol.size, JP_SPAN_ARGS(event->symbol.name));
        trace_text(trace, "module", event->symbol.module);
        break;
    case JP_EVENT_GUEST_FILE:
        jp_put_format(trace, "file %.*s", JP_SPAN_ARGS(event->guest_file.path));
        trace_number(trace, "base", event->guest_file.base);
        trace_number(trace, "mask", event->guest_file.mask);
        break;
    default:
        return;
    }
    jp_put_text(trace, "\n");
}

const char *trace_of(const char *path, const void *base)
{
    struct reading reading = {.sink = {trace_event}, .base = (uintptr_t)base};
    read_recording(path, &reading);
    return keep_text(&reading.trace);
}

pid_t in_child(void (*body)(void *), void *argument, int signal_number)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        /* A failed check must end the child, and not return into its copy of the test runner. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        body(argument);
        _exit(0);
    }
    int status;
    require_true(child > 0 && waitpid(child, &status, 0) == child);
    require(signal_number ? WIFSIGNALED(status) && WTERMSIG(status) == signal_number : status == 0,
            "the child ended with wait status %#x", status);
    return child;
}
