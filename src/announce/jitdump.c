/* jit-PID.dump. A block's lines, unwind data and code go out in one write, since perf gives the
 * first two to whichever code comes next in the file. */
#include "events/jitdump.h"
#include "announce/arenas.h"
#include "announce/output.h"
#include "announce/paths.h"
#include "announce/shared_file.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/machine.h"
#include "events/tables.h"

#include <sys/mman.h>
#include <unistd.h>

static struct {
    struct jp_shared_file file;
    void *marker;
    uint64_t first_index; /* random, because other writers' indexes must differ from ours */
    uint64_t time;        /* of the latest record */
    bool needs_close;
} dump;

#define PUT(value) jp_put_bytes(&dump.file.pending, &(value), sizeof(value))

static uint64_t first_address(struct jp_span head)
{
    struct jp_cursor records = jp_cursor_of(jp_span_after(head, sizeof(struct jp_jitdump_header)));
    for (;;) {
        uint32_t type = jp_read_u32(&records), size = jp_read_u32(&records);
        jp_read_u64(&records);
        if (type == JP_JITDUMP_LOAD)
            jp_read_span(&records, offsetof(struct jp_jitdump_load, address));
        if (type == JP_JITDUMP_LOAD || type == JP_JITDUMP_LINES)
            return jp_read_u64(&records);
        jp_read_span(&records, size - sizeof(struct jp_jitdump_prefix));
    }
}

/* Readers stop at a CLOSE record, which a copy of the library leaves when it is unloaded. */
static int reopen(struct jp_shared_file *file)
{
    int fd = file->descriptor.fd;
    uint32_t magic = 0;
    struct jp_jitdump_prefix last = {0};
    if (jp_read_at(fd, &magic, sizeof magic, 0) < 0 || magic != JP_JITDUMP_MAGIC)
        return jp_fail(&jp_state.error, JITPROF_EFORMAT,
                       "cannot write %s: this process has put something else there", file->path);
    uint64_t before = file->size - sizeof last;
    if (file->size < sizeof(struct jp_jitdump_header) + sizeof last ||
        jp_read_at(fd, &last, sizeof last, before) < 0 || last.type != JP_JITDUMP_CLOSE ||
        last.size != sizeof last)
        return 0;
    return ftruncate(fd, (off_t)before) == 0 ? 0 : jp_fail_to_write(file->path);
}

static int prepare(struct jp_shared_file *file)
{
    if (file->size)
        return reopen(file);
    struct jp_jitdump_header header = {.magic = JP_JITDUMP_MAGIC,
                                       .version = JP_JITDUMP_VERSION,
                                       .size = sizeof header,
                                       .machine = JP_HOST_MACHINE,
                                       .pid = jp_state.pid,
                                       .time = jp_now()};
    PUT(header);
    return jp_shared_file_flush(file);
}

static int start(struct jp_output *output)
{
    static const struct jp_shared_format format = {first_address, prepare};
    output->path = dump.file.path;
    dump.needs_close = false;
    int status = jp_path_in(dump.file.path, jp_state.directory, JP_JITDUMP_NAME, jp_state.pid);
    if (status || (status = jp_shared_file_open(&dump.file, &format)))
        return status;
    /* Profilers find the file by this mapping, and perf sees only executable ones. */
    dump.marker = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump.file.descriptor.fd, 0);
    if (dump.marker == MAP_FAILED) {
        status = jp_fail_errno(&jp_state.error, "cannot map %s for perf to find (a noexec mount?)",
                               dump.file.path);
        jp_shared_file_close(&dump.file);
        return status;
    }
    dump.first_index = jp_hash_mix(jp_state.salt, jp_now()) >> 2;
    dump.needs_close = true;
    return 0;
}

/* Returns the record's place, for end_record. */
static size_t begin_record(enum jp_jitdump_type type)
{
    struct jp_jitdump_prefix prefix = {.type = type, .time = dump.time};
    size_t place = dump.file.pending.size;
    PUT(prefix);
    return place;
}

static void patch(size_t place, uint64_t value, size_t width)
{
    if (!dump.file.pending.failed)
        memcpy(dump.file.pending.data + place, &value, width);
}

static void end_record(size_t place)
{
    patch(place + offsetof(struct jp_jitdump_prefix, size), dump.file.pending.size - place,
          sizeof(uint32_t));
}

static void put_string(struct jp_span text)
{
    jp_put_span(&dump.file.pending, text);
    jp_put_fixed(&dump.file.pending, 0, 1);
}

static void put_line(uint64_t address, struct jp_line row)
{
    struct jp_jitdump_line line = {address, row.line, row.column};
    PUT(line);
    put_string(row.file);
}

static void put_lines(const struct jp_code *code)
{
    size_t place = begin_record(JP_JITDUMP_LINES), body = dump.file.pending.size;
    struct jp_jitdump_lines lines = {.address = code->start, .count = 1};
    PUT(lines);
    struct jp_cursor table = jp_cursor_of(code->lines);
    struct jp_line last = {0};
    for (struct jp_line row = {0}; jp_line_next(&table, &row); last = row, lines.count++)
        put_line(code->start + row.offset, row);
    /* perf ends the table at its last entry, which so covers nothing. */
    put_line(code->start + code->size, last);
    patch(body + offsetof(struct jp_jitdump_lines, count), lines.count, sizeof lines.count);
    end_record(place);
}

/* perf can use unwind data only if it is mapped after the code, where it hides whatever was there.
 * Code that is announced later takes its place back. Beyond the block's last page, and outside its
 * arena, there may be code that we know nothing of. */
static bool has_room_after(const struct jp_code *code, uint64_t size)
{
    uint64_t end = code->start + code->size;
    uint64_t mapped_end = code->start + ((code->size + 7) & ~UINT64_C(7)) + size;
    return !jp_ranges_overlap(&jp_state.live, end, mapped_end) &&
           ((end - 1) / 4096 == (mapped_end - 1) / 4096 || jp_arenas_hold(code->start, mapped_end));
}

static void put_unwind(const struct jp_code *code, const struct jp_framed_code *framed)
{
    size_t place = begin_record(JP_JITDUMP_UNWIND), body = dump.file.pending.size;
    struct jp_jitdump_unwind unwind = {.header_size = JP_EH_FRAME_HEADER_SIZE};
    PUT(unwind);
    jp_frames_put_jitdump_unwind(&dump.file.pending, framed);
    uint64_t size = dump.file.pending.size - body - sizeof unwind;
    patch(body + offsetof(struct jp_jitdump_unwind, size), size, sizeof size);
    if (has_room_after(code, size))
        patch(body + offsetof(struct jp_jitdump_unwind, mapped_size), size, sizeof size);
    end_record(place);
}

static void put_load(const struct jp_event *event, uint64_t index)
{
    const struct jp_code *code = &event->code;
    struct {
        struct jp_jitdump_prefix prefix;
        struct jp_jitdump_load load;
    } head = {
        {JP_JITDUMP_LOAD, (uint32_t)(sizeof head + code->name.size + 1 + code->size), event->time},
        {event->pid, event->tid, code->start, code->start, code->size, index},
    };
    char *at = jp_buffer_room(&dump.file.pending, head.prefix.size);
    if (!at)
        return;
    dump.file.pending.size += head.prefix.size;
    at = mempcpy(mempcpy(at, &head, sizeof head), code->name.data, code->name.size);
    *at++ = '\0';
    /* The format has no way to name code without giving its bytes. */
    if (code->bytes.size)
        memcpy(at, code->bytes.data, code->size);
    else
        memset(at, 0, code->size);
}

static void put_move(const struct jp_event *event, uint64_t index)
{
    const struct jp_move *move = &event->move;
    struct jp_jitdump_move record = {event->pid, event->tid, move->to, move->from,
                                     move->to,   move->size, index};
    size_t place = begin_record(JP_JITDUMP_MOVE);
    PUT(record);
    end_record(place);
}

static int accept_code(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)output;
    dump.time = event->time;
    if (event->type == JP_EVENT_MOVE) {
        put_move(event, dump.first_index + serial);
        return 0;
    }
    struct jp_framed_code framed;
    if (event->code.lines.size)
        put_lines(&event->code);
    if (jp_frames_of(&event->code, &framed))
        put_unwind(&event->code, &framed);
    put_load(event, dump.first_index + serial);
    return jp_shared_file_spill(&dump.file);
}

static int flush(void)
{
    return jp_shared_file_flush(&dump.file);
}

static void stop(struct jp_output *output)
{
    (void)output;
    if (dump.marker && dump.marker != MAP_FAILED)
        munmap(dump.marker, 1);
    dump.marker = NULL;
    jp_shared_file_close(&dump.file);
}

static void disown(struct jp_output *output)
{
    dump.needs_close = false;
    stop(output);
}

/* No sooner than at exit: samply, which reads along, ignores all that follows a CLOSE record. */
static void finish(void)
{
    struct jp_jitdump_prefix record = {JP_JITDUMP_CLOSE, sizeof record, jp_now()};
    if (dump.needs_close)
        jp_shared_file_conclude(&dump.file, (struct jp_span){(const char *)&record, sizeof record});
}

struct jp_output jp_jitdump_output = {
    .types = JP_TYPE(JP_EVENT_CODE) | JP_TYPE(JP_EVENT_MOVE),
    .start = start,
    .accept = accept_code,
    .stop = stop,
    .flush = flush,
    .disown = disown,
    .finish = finish,
};
