#include "import/check.h"

#include "base/file.h"
#include "base/must.h"
#include "events/jitdump.h"
#include "import/jitdump_records.h"

#include <inttypes.h>

#define DAY (UINT64_C(24) * 3600) /* in seconds */
#define EH_FRAME_HEADER_VERSION 1

struct block {
    uint64_t offset; /* of its LOAD */
    uint64_t start, size;
};

struct checker {
    struct jp_check *check;
    struct jp_jitdump dump;
    uint64_t offset; /* of the current record */
    struct timespec written;
    JP_ARRAY(struct block) blocks;
    struct jp_table blocks_by_index;
    uint64_t lines_offset, unwind_offset; /* of the records that wait for a LOAD; else 0 */
    uint64_t end_offset;                  /* of a record at which perf stops; else 0 */
    uint64_t mapped_size, last_mapped_end;
    uint64_t first_time, last_time, timed;
    uint64_t moves, tables, unwinds;
};

#define REPORT_AT(checker, offset, fault, ...) \
    jp_check_report((checker)->check, fault, offset, 0, __VA_ARGS__)
#define REPORT(checker, ...) REPORT_AT(checker, (checker)->offset, __VA_ARGS__)
#define FIELD(name) offsetof(struct jp_jitdump_header, name)

static void check_header(struct checker *checker, const struct jp_input *input)
{
    const struct jp_jitdump_header *header = &checker->dump.header;
    if (header->version != JP_JITDUMP_VERSION)
        REPORT_AT(checker, FIELD(version), JP_FAULT_VERSION, "it is %" PRIu32, header->version);
    if (header->size != sizeof *header)
        REPORT_AT(checker, FIELD(size), JP_FAULT_HEADER_SIZE, "it is %" PRIu32, header->size);
    if (header->flags & ~JP_JITDUMP_CPU_COUNTER)
        REPORT_AT(checker, FIELD(flags), JP_FAULT_FLAGS, "they are %#" PRIx64, header->flags);
    if (header->flags & JP_JITDUMP_CPU_COUNTER)
        REPORT_AT(checker, FIELD(flags), JP_FAULT_DOUBTFUL_CLOCK,
                  "the flags say that it is the CPU's own counter");
    char *name = jp_format(JP_JITDUMP_NAME, header->pid);
    if (!input->is_piped && !jp_span_is(jp_span_basename(jp_span_of(input->path)), name))
        REPORT_AT(checker, FIELD(pid), JP_FAULT_FILE_NAME, "by its header it should be %s", name);
    free(name);
}

static void check_gap(struct checker *checker, bool is_at_end)
{
    struct jp_jitdump_gap gap = checker->dump.gap;
    uint64_t size = checker->dump.stream.offset - gap.start;
    if (!checker->dump.is_searching)
        return;
    if (!gap.is_dirty)
        REPORT_AT(checker, gap.start, is_at_end ? JP_FAULT_ZERO_TAIL : JP_FAULT_ZERO_HOLE,
                  "%" PRIu64 " bytes", size);
    else if (is_at_end && gap.is_torn)
        REPORT_AT(checker, gap.start, JP_FAULT_TORN, "the file ends %" PRIu64 " bytes into it",
                  size);
    else
        REPORT_AT(checker, gap.start, JP_FAULT_CORRUPT, "%" PRIu64 " bytes until %s", size,
                  is_at_end ? "the end of the file" : "the next sound record");
}

/* The unit in which the time is the time of day, shortly before the file was written; or NULL. */
static const char *unit_of_time_of_day(uint64_t time, uint64_t written)
{
    static const char *const units[] = {"seconds", "milliseconds", "microseconds"};
    for (size_t i = 0; i < JP_LENGTH(units); i++, time /= 1000)
        if (time <= written + DAY && time + 7 * DAY >= written)
            return units[i];
    return time > 30 * 365 * DAY ? "nanoseconds" : NULL;
}

static void check_clock(struct checker *checker, uint64_t time)
{
    if (checker->dump.header.flags & JP_JITDUMP_CPU_COUNTER)
        return;
    const char *unit = unit_of_time_of_day(time, (uint64_t)checker->written.tv_sec);
    uint64_t now = jp_now(), boot = jp_clock(CLOCK_REALTIME) - jp_clock(CLOCK_BOOTTIME);
    if (time == 0)
        REPORT(checker, JP_FAULT_CLOCK, "the time is 0");
    else if (unit)
        REPORT(checker, JP_FAULT_CLOCK, "%" PRIu64 " is the time of day, in %s", time, unit);
    else if (time > now && jp_nanoseconds(checker->written) > boot)
        REPORT(checker, JP_FAULT_DOUBTFUL_CLOCK,
               "%" PRIu64 " is ahead of this machine's clock; is the file from another?", time);
    else if (time < now / 500 && jp_nanoseconds(checker->written) > boot + now / 2)
        REPORT(checker, JP_FAULT_DOUBTFUL_CLOCK,
               "%" PRIu64 " is far behind this machine's clock; is it in nanoseconds since boot?",
               time);
}

static void check_time(struct checker *checker, uint64_t time)
{
    if (checker->timed++ == 0)
        check_clock(checker, checker->first_time = time);
    else if (time == 0 && checker->first_time)
        REPORT(checker, JP_FAULT_CLOCK, "the time is 0");
    else if (time < checker->last_time)
        REPORT(checker, JP_FAULT_TIME_ORDER, "by %" PRIu64 " ns", checker->last_time - time);
    checker->last_time = time;
}

static void check_lines(struct checker *checker, const struct jp_code *code)
{
    static const struct {
        uint32_t seen;
        enum jp_fault fault;
    } faults[] = {{JP_LINES_GARBLED | JP_LINES_CUT, JP_FAULT_LINES_GARBLED},
                  {JP_LINES_SHIFTED, JP_FAULT_LINES_SHIFTED},
                  {JP_LINES_OUTSIDE, JP_FAULT_LINES_OUTSIDE},
                  {JP_LINES_DESCENDING, JP_FAULT_LINES_DESCENDING},
                  {JP_LINES_OPEN_END, JP_FAULT_LINES_OPEN_END},
                  {JP_LINES_DITTO, JP_FAULT_LINES_DITTO}};
    struct jp_jitdump *dump = &checker->dump;
    struct jp_cursor body = jp_jitdump_cursor(dump, jp_buffer_span(&dump->pending_lines));
    if (jp_jitdump_lines_address(body) != code->start) {
        REPORT_AT(checker, checker->lines_offset, JP_FAULT_STRAY_RECORD,
                  "the lines are for %#" PRIx64 ", but \"%.*s\" at %#" PRIx64 " comes next",
                  jp_jitdump_lines_address(body), JP_NAME_ARGS(code->name), code->start);
        return;
    }
    jp_jitdump_lines_convert(&dump->lines, body, code);
    for (size_t i = 0; i < JP_LENGTH(faults); i++)
        if (dump->lines.faults & faults[i].seen)
            REPORT_AT(checker, checker->lines_offset, faults[i].fault, "that of \"%.*s\"",
                      JP_NAME_ARGS(code->name));
}

/* Later code may well take the place of earlier code, so only neighbours in time are compared. */
static void check_place(struct checker *checker, const struct jp_code *code)
{
    uint64_t end = jp_range_end(code->start, code->size), mapped_end = end;
    if (checker->unwind_offset && checker->mapped_size)
        mapped_end = jp_range_end(jp_range_end(end, -code->size % 8), checker->mapped_size);
    struct block last = checker->blocks.count ? JP_LAST(&checker->blocks) : (struct block){0};
    if (code->start < jp_range_end(last.start, last.size) && last.start < end) {
        if (code->start != last.start)
            REPORT(checker, JP_FAULT_LOAD_OVERLAP,
                   "\"%.*s\" at %#" PRIx64 ", and the %" PRIu64 " bytes at %#" PRIx64,
                   JP_NAME_ARGS(code->name), code->start, last.size, last.start);
    } else if (code->start < checker->last_mapped_end && last.start < mapped_end) {
        REPORT(checker,
               code->start < last.start ? JP_FAULT_UNWIND_OVERLAP : JP_FAULT_UNWIND_COVERED,
               "\"%.*s\" at %#" PRIx64 ", and the block at %#" PRIx64, JP_NAME_ARGS(code->name),
               code->start, last.start);
    }
    checker->last_mapped_end = mapped_end;
}

static void check_load(struct checker *checker, struct jp_cursor body)
{
    struct jp_jitdump_load load = jp_jitdump_take_load(&body);
    struct jp_code code = {load.address, load.size, jp_read_string(&body),
                           .source = JP_SOURCE_JITDUMP};
    if (body.failed)
        REPORT(checker, JP_FAULT_LOAD_SIZE, "the name has no NUL");
    else if (body.left != code.size)
        REPORT(checker, JP_FAULT_LOAD_SIZE,
               "%zu bytes follow \"%.*s\", whose code_size is %" PRIu64, body.left,
               JP_NAME_ARGS(code.name), code.size);
    if (!body.failed && (code.name.size == 0 || !jp_is_utf8(code.name)))
        REPORT(checker, JP_FAULT_LOAD_NAME, "\"%.*s\"", JP_NAME_ARGS(code.name));
    if (code.size == 0 || code.start == 0)
        REPORT(checker, JP_FAULT_NO_CODE, "\"%.*s\" has %" PRIu64 " bytes at %#" PRIx64,
               JP_NAME_ARGS(code.name), code.size, code.start);
    uint32_t first =
        jp_intern(&checker->blocks_by_index, load.index, load.pid, checker->blocks.count);
    if (first != checker->blocks.count)
        REPORT(checker, JP_FAULT_DUPLICATE_INDEX,
               "\"%.*s\" has %" PRIu64 ", as has the LOAD at byte %" PRIu64,
               JP_NAME_ARGS(code.name), load.index, checker->blocks.items[first].offset);
    if (checker->dump.lines.is_v8)
        jp_jitdump_lines_learn(&checker->dump.lines, &code);
    if (checker->lines_offset)
        check_lines(checker, &code);
    check_place(checker, &code);
    JP_PUSH(&checker->blocks, (struct block){checker->offset, code.start, code.size});
    checker->lines_offset = checker->unwind_offset = 0;
}

static void check_move(struct checker *checker, struct jp_cursor body)
{
    struct jp_jitdump_move move = jp_jitdump_take_move(&body);
    uint32_t index = jp_table_get(&checker->blocks_by_index, move.index, move.pid);
    checker->moves++;
    if (index == JP_NONE) {
        REPORT(checker, JP_FAULT_MOVE, "no LOAD before it has the code_index %" PRIu64, move.index);
        return;
    }
    struct block *block = &checker->blocks.items[index];
    if (block->start != move.from || block->size != move.size)
        REPORT(checker, JP_FAULT_MOVE,
               "it moves %" PRIu64 " bytes from %#" PRIx64 ", but the block has %" PRIu64
               " at %#" PRIx64,
               move.size, move.from, block->size, block->start);
    block->start = move.to;
    checker->last_mapped_end = 0;
}

/* A header alone, as V8 writes for code without rules, is no fault. */
static void check_unwind(struct checker *checker, struct jp_cursor body)
{
    struct jp_jitdump_unwind unwind = jp_jitdump_take_unwind(&body);
    struct jp_span rules = jp_read_span(&body, unwind.size - unwind.header_size);
    if (unwind.header_size == 0)
        REPORT(checker, JP_FAULT_UNWIND_LAYOUT, "eh_frame_hdr_size is 0");
    else if (jp_read_u8(&body) != EH_FRAME_HEADER_VERSION)
        REPORT(checker, JP_FAULT_UNWIND_LAYOUT, "it does not end with .eh_frame_hdr");
    else if (rules.size && unwind.mapped_size == 0)
        REPORT(checker, JP_FAULT_UNWIND_UNMAPPED, "%" PRIu64 " bytes", unwind.size);
    checker->mapped_size = unwind.mapped_size;
    checker->unwinds++;
}

static void await_load(struct checker *checker, uint64_t *waiting)
{
    if (*waiting)
        REPORT_AT(checker, *waiting, JP_FAULT_STRAY_RECORD, "another of its type comes first");
    *waiting = checker->offset;
}

static void check_record(struct checker *checker, const struct jp_jitdump_record *record)
{
    uint32_t type = record->prefix.type;
    if (checker->dump.is_searching && checker->dump.gap.is_dirty) /* their LOAD may be in there */
        checker->lines_offset = checker->unwind_offset = 0;
    if (checker->end_offset && type != JP_JITDUMP_CLOSE) {
        REPORT_AT(checker, checker->end_offset, JP_FAULT_EARLY_END, "the next is at byte %" PRIu64,
                  checker->offset);
        checker->end_offset = 0;
    }
    if (type == JP_JITDUMP_LOAD || type == JP_JITDUMP_MOVE)
        check_time(checker, record->prefix.time);
    if (type == JP_JITDUMP_LOAD) {
        check_load(checker, record->body);
    } else if (type == JP_JITDUMP_MOVE) {
        check_move(checker, record->body);
    } else if (type == JP_JITDUMP_LINES) {
        await_load(checker, &checker->lines_offset);
        jp_jitdump_keep(&checker->dump.pending_lines, record->body);
        checker->tables++;
    } else if (type == JP_JITDUMP_UNWIND) {
        await_load(checker, &checker->unwind_offset);
        check_unwind(checker, record->body);
    } else if (type != JP_JITDUMP_CLOSE) {
        REPORT(checker, JP_FAULT_UNKNOWN_RECORD, "type %" PRIu32, type);
    }
    if (!checker->end_offset && (type == JP_JITDUMP_CLOSE || record->body.left == 0))
        checker->end_offset = checker->offset;
}

static void check_records(struct checker *checker)
{
    struct jp_jitdump *dump = &checker->dump;
    for (struct jp_jitdump_record record; jp_jitdump_find(dump, true, &record);
         jp_jitdump_pass(dump, &record)) {
        checker->offset = dump->stream.offset;
        check_gap(checker, false);
        check_record(checker, &record);
    }
    check_gap(checker, true);
    uint64_t waiting = checker->lines_offset ? checker->lines_offset : checker->unwind_offset;
    if (waiting && !dump->is_searching)
        REPORT_AT(checker, waiting, JP_FAULT_STRAY_RECORD, "the file ends before any LOAD follows");
}

int jp_check_jitdump(struct jp_check *check, const struct jp_input *input, struct jp_error *error)
{
    struct stat status;
    if (fstat(input->fd, &status) != 0)
        return jp_fail_errno(error, "cannot read %s", input->path);
    /* With no run to compare them with, times say nothing about where a record starts. */
    struct checker checker = {.check = check,
                              .dump = {jp_stream_of(input->fd), .has_other_clock = true},
                              .written = status.st_mtim};
    struct jp_jitdump *dump = &checker.dump;
    jp_jitdump_read_header(dump);
    if (dump->has_header || dump->is_refused)
        check_header(&checker, input);
    else
        REPORT(&checker, JP_FAULT_HEADER_CUT, "the file has %jd bytes", (intmax_t)status.st_size);
    if (dump->has_header)
        check_records(&checker);
    check->summary =
        jp_format("a jitdump with %zu LOAD, %" PRIu64 " MOVE, %" PRIu64 " DEBUG_INFO and %" PRIu64
                  " UNWINDING_INFO records",
                  checker.blocks.count, checker.moves, checker.tables, checker.unwinds);
    int failure = dump->stream.failure;
    free(checker.blocks.items);
    jp_table_free(&checker.blocks_by_index);
    jp_jitdump_reset(dump);
    errno = failure;
    return failure ? jp_fail_errno(error, "cannot read %s", input->path) : 0;
}
