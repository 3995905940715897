#include "sample/perf_record.h"

#include "base/cursor.h"
#include "walk/snapshot.h"

#include <elf.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

/* Newer than some kernel headers that we build with. */
#define BRANCH_HW_INDEX (1U << 17)
#define MISC_BUILD_ID (1U << 14)

/* The kernel's numbers, from each architecture's asm/perf_regs.h. */
struct register_numbers {
    int pc, sp, fp, link; /* -1: none */
};

static struct register_numbers registers_of(uint32_t machine)
{
    if (machine == EM_X86_64 || machine == EM_386)
        return (struct register_numbers){8, 7, 6, -1};
    if (machine == EM_AARCH64)
        return (struct register_numbers){32, 31, 29, 30};
    return (struct register_numbers){-1, -1, -1, -1};
}

uint64_t jp_perf_snapshot_registers(uint32_t machine)
{
    struct register_numbers numbers = registers_of(machine);
    const int wanted[] = {numbers.pc, numbers.sp, numbers.fp, numbers.link};
    uint64_t mask = 0;
    for (size_t i = 0; i < JP_LENGTH(wanted); i++)
        mask |= wanted[i] < 0 ? 0 : UINT64_C(1) << wanted[i];
    return mask;
}

struct record {
    uint32_t type;
    uint16_t misc;
    struct jp_cursor body;
};

static struct record open_record(const struct jp_perf_format *format, struct jp_span bytes)
{
    struct record record = {.body = jp_cursor_of(bytes)};
    record.body.big_endian = format->big_endian;
    record.type = jp_read_u32(&record.body);
    record.misc = jp_read_u16(&record.body);
    jp_read_u16(&record.body);
    return record;
}

/* The bytes that those of `fields` that are present take, at eight each. */
static size_t size_of_fields(uint64_t present, uint64_t fields)
{
    size_t size = 0;
    for (fields &= present; fields; fields &= fields - 1)
        size += 8;
    return size;
}

/* Reads `field`, which follows `before` in a sample, and precedes `after` in any other record. */
static uint64_t find_field(const struct jp_perf_format *format, struct jp_span bytes,
                           uint64_t field, uint64_t before, uint64_t after)
{
    struct record record = open_record(format, bytes);
    uint64_t present = format->sample_type;
    if (!(present & field) || (record.type != PERF_RECORD_SAMPLE && !format->sample_id_all))
        return 0;
    jp_read_span(&record.body, record.type == PERF_RECORD_SAMPLE
                                   ? size_of_fields(present, before)
                                   : record.body.left - size_of_fields(present, field | after));
    return jp_read_u64(&record.body);
}

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

uint64_t jp_perf_record_time(const struct jp_perf_format *format, struct jp_span record)
{
    return find_field(format, record, PERF_SAMPLE_TIME, BEFORE_TIME, PERF_SAMPLE_ID | AFTER_ID);
}

uint64_t jp_perf_record_id(const struct jp_perf_format *format, struct jp_span record)
{
    if (format->sample_type & PERF_SAMPLE_IDENTIFIER)
        return find_field(format, record, PERF_SAMPLE_IDENTIFIER, 0, 0);
    return find_field(format, record, PERF_SAMPLE_ID,
                      BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR, AFTER_ID);
}

static void skip_items(struct jp_cursor *body, uint64_t count, size_t item_size)
{
    jp_read_span(body, count > body->left ? UINT64_MAX : count * item_size);
}

/* Returns the last of them. */
static uint64_t read_counts(uint64_t read_format, struct jp_cursor *body)
{
    uint64_t members = read_format & PERF_FORMAT_GROUP ? jp_read_u64(body) : 1;
    jp_read_span(body, size_of_fields(read_format, PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                       PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t extra = size_of_fields(read_format, PERF_FORMAT_ID | JP_PERF_FORMAT_LOST);
    uint64_t count = 0;
    for (; members > 0 && !body->failed; members--) {
        count = jp_read_u64(body);
        jp_read_span(body, extra);
    }
    return count;
}

/* Keeps the user part of the chain. */
static uint32_t read_callchain(struct jp_cursor *body, bool in_user, uint64_t *frames)
{
    uint32_t depth = 0;
    for (uint64_t count = jp_read_u64(body); count > 0 && !body->failed; count--) {
        uint64_t entry = jp_read_u64(body);
        if (entry >= (uint64_t)PERF_CONTEXT_MAX)
            in_user = entry == (uint64_t)PERF_CONTEXT_USER;
        else if (in_user && depth < JP_STACK_LIMIT)
            frames[depth++] = entry;
    }
    return depth;
}

/* False if the thread had no user state, or too few registers were recorded. */
static bool read_snapshot(const struct jp_perf_format *format, struct jp_cursor *body,
                          struct jp_snapshot *snapshot)
{
    uint64_t present = format->sample_type;
    if (!(present & PERF_SAMPLE_REGS_USER))
        return false;
    if (present & PERF_SAMPLE_RAW)
        jp_read_span(body, jp_read_u32(body));
    if (present & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t branches = jp_read_u64(body);
        jp_read_span(body, size_of_fields(format->branch_sample_type, BRANCH_HW_INDEX));
        skip_items(body, branches, 24);
    }
    uint64_t abi = jp_read_u64(body);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return false;

    struct register_numbers numbers = registers_of(format->machine);
    snapshot->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
    for (uint64_t mask = format->user_registers; mask; mask &= mask - 1) {
        int number = __builtin_ctzll(mask);
        uint64_t value = jp_read_u64(body);
        if (number == numbers.pc)
            snapshot->pc = value;
        else if (number == numbers.sp)
            snapshot->sp = value;
        else if (number == numbers.fp)
            snapshot->fp = value;
        else if (number == numbers.link)
            snapshot->link = value;
    }
    if (present & PERF_SAMPLE_STACK_USER) {
        struct jp_span room = jp_read_span(body, jp_read_u64(body));
        snapshot->stack = jp_span_head(room, room.size ? jp_read_u64(body) : 0);
    }
    uint64_t needed = jp_perf_snapshot_registers(format->machine);
    return needed && (format->user_registers & needed) == needed;
}

static bool emit_sample(const struct jp_perf_format *format, struct record *record,
                        struct jp_sink *sink)
{
    struct jp_cursor *body = &record->body;
    uint64_t present = format->sample_type;
    bool in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    uint64_t frames[JP_STACK_LIMIT];
    struct jp_event event = {.type = JP_EVENT_SAMPLE};
    struct jp_sample *sample = &event.sample;
    *sample = (struct jp_sample){
        .frames = frames, .flags = in_user ? 0 : JP_SAMPLE_KERNEL, .counter = format->counter};

    jp_read_span(body, size_of_fields(present, PERF_SAMPLE_IDENTIFIER));
    uint64_t pc = present & PERF_SAMPLE_IP ? jp_read_u64(body) : 0;
    if (present & PERF_SAMPLE_TID) {
        event.pid = jp_read_u32(body);
        event.tid = jp_read_u32(body);
    }
    event.time = present & PERF_SAMPLE_TIME ? jp_read_u64(body) : 0;
    jp_read_span(body, size_of_fields(present, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                                   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    sample->period = present & PERF_SAMPLE_PERIOD ? jp_read_u64(body) : 0;
    uint64_t count = present & PERF_SAMPLE_READ ? read_counts(format->read_format, body) : 0;
    sample->period = format->period_is_count ? count : sample->period;
    if (present & PERF_SAMPLE_CALLCHAIN)
        sample->depth = read_callchain(body, in_user, frames);
    struct jp_snapshot snapshot = {0};
    if (read_snapshot(format, body, &snapshot))
        sample->snapshot = &snapshot;
    if (body->failed)
        return false;

    if (in_user || (sample->snapshot && sample->depth == 0)) {
        frames[0] = in_user ? pc : snapshot.pc;
        sample->depth = JP_MAX(sample->depth, 1);
    }
    jp_emit(sink, &event);
    return true;
}

/* False for a mapping that is not executable user memory. */
static bool read_map(struct record *record, struct jp_event *event)
{
    struct jp_cursor *body = &record->body;
    struct jp_map *map = &event->map;
    event->type = JP_EVENT_MAP;
    event->pid = jp_read_u32(body);
    event->tid = jp_read_u32(body);
    *map = (struct jp_map){.start = jp_read_u64(body)};
    map->size = jp_read_u64(body);
    map->file_offset = jp_read_u64(body);
    if (record->type == PERF_RECORD_MMAP2) {
        if (record->misc & MISC_BUILD_ID) {
            uint8_t size = jp_read_u8(body);
            map->build_id = jp_span_head(jp_span_after(jp_read_span(body, 23), 3), size);
        } else {
            jp_read_span(body, 8); /* the device */
            map->inode = jp_read_u64(body);
            jp_read_span(body, 8); /* the inode's generation */
        }
        jp_read_u32(body); /* the protection, which `perf inject` fills with a file mode */
        map->flags = jp_read_u32(body) & MAP_SHARED ? JP_MAP_SHARED : 0;
    }
    map->path = jp_read_string(body);
    return !(record->misc & PERF_RECORD_MISC_MMAP_DATA) &&
           (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL;
}

static void read_task(struct record *record, struct jp_event *event)
{
    struct jp_cursor *body = &record->body;
    event->pid = jp_read_u32(body);
    event->task.parent_pid = jp_read_u32(body);
    event->tid = jp_read_u32(body);
    event->task.parent_tid = jp_read_u32(body);
    if (record->type == PERF_RECORD_EXIT)
        event->type = JP_EVENT_EXIT;
    else if (event->pid == event->task.parent_pid)
        event->type = JP_EVENT_THREAD;
    else /* perf marks the forks that it makes up for processes which were already running */
        event->type = record->misc & PERF_RECORD_MISC_FORK_EXEC ? JP_EVENT_EXEC : JP_EVENT_FORK;
}

bool jp_perf_record_emit(const struct jp_perf_format *format, struct jp_span bytes,
                         struct jp_sink *sink)
{
    struct record record = open_record(format, bytes);
    if (record.type == PERF_RECORD_SAMPLE)
        return emit_sample(format, &record, sink);

    struct jp_event event = {.type = JP_EVENT_LOST, .time = jp_perf_record_time(format, bytes)};
    bool wanted = true;
    switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        wanted = read_map(&record, &event);
        break;
    case PERF_RECORD_COMM:
        event.type = record.misc & PERF_RECORD_MISC_COMM_EXEC ? JP_EVENT_EXEC : JP_EVENT_THREAD;
        event.pid = jp_read_u32(&record.body);
        event.tid = jp_read_u32(&record.body);
        event.task = (struct jp_task){.name = jp_read_string(&record.body)};
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event.task = (struct jp_task){0};
        read_task(&record, &event);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        jp_read_span(&record.body, record.type == PERF_RECORD_LOST ? 8 : 0);
        event.lost = (struct jp_lost){jp_read_u64(&record.body), JP_LOSS_OVERRUN, format->counter};
        break;
    case PERF_RECORD_THROTTLE:
        event.lost = (struct jp_lost){1, JP_LOSS_THROTTLE, format->counter};
        break;
    default:
        wanted = false;
    }
    if (wanted && !record.body.failed)
        jp_emit(sink, &event);
    return !record.body.failed;
}
