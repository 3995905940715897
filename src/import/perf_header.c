#include "import/perf_header.h"

#include "base/file.h"
#include "base/machine.h"
#include "base/must.h"

#include <linux/perf_event.h>

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define BUILD_ID_ROOM 20
#define MISC_BUILD_ID_SIZE (1U << 15)
#define EVENT_LIMIT 65536

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_PARTS = 24,
    FEATURE_CLOCK = 29,
};

/* Positions in the bit field of a perf_event_attr. */
enum flag {
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCK = 25,
};

bool jp_is_perf_data(struct jp_span head)
{
    return jp_span_starts(head, MAGIC) || jp_span_starts(head, SWAPPED_MAGIC);
}

static uint32_t intern(struct jp_perf_header *header, struct jp_span text)
{
    uint32_t id = jp_strings_intern(&header->strings, text);
    jp_must(id != JP_NONE);
    return id;
}

/* A big-endian compiler fills a bit field from the top. */
static bool has_flag(const struct jp_perf_header *header, uint64_t flags, enum flag flag)
{
    return flags >> (header->big_endian ? 63 - flag : flag) & 1;
}

/* Consumes a perf_event_attr, of the size that it states. Fields that it is too old for are 0. */
static void add_event(struct jp_perf_header *header, struct jp_cursor *in)
{
    struct jp_cursor ahead = *in;
    struct jp_perf_event event = {.type = jp_read_u32(&ahead)};
    uint32_t size = jp_read_u32(&ahead);
    struct jp_cursor attr = jp_perf_cursor(
        header, jp_span_after(jp_read_span(in, size ? size : PERF_ATTR_SIZE_VER0), 8));
    event.config = jp_read_u64(&attr);
    event.rate = jp_read_u64(&attr);
    event.format.sample_type = jp_read_u64(&attr);
    event.format.read_format = jp_read_u64(&attr);
    uint64_t flags = jp_read_u64(&attr);
    jp_read_span(&attr, 24); /* when to wake up, and two more words of configuration */
    event.format.branch_sample_type = jp_read_u64(&attr);
    event.format.user_registers = jp_read_u64(&attr);
    jp_read_u32(&attr); /* the size of a stack copy */
    event.clock = has_flag(header, flags, FLAG_USE_CLOCK) ? (int32_t)jp_read_u32(&attr) : -1;
    event.is_frequency = has_flag(header, flags, FLAG_FREQUENCY);
    event.sees_kernel = !has_flag(header, flags, FLAG_EXCLUDE_KERNEL);
    event.format.sample_id_all = has_flag(header, flags, FLAG_SAMPLE_ID_ALL);
    event.format.big_endian = header->big_endian;
    if (!in->failed && header->events.count < EVENT_LIMIT)
        JP_PUSH(&header->events, event);
}

/* They are those of the last event. */
static void add_ids(struct jp_perf_header *header, struct jp_cursor ids)
{
    while (ids.left >= 8 && header->events.count)
        jp_intern(&header->events_by_id, jp_read_u64(&ids), 0, header->events.count - 1);
}

static struct jp_span take_text(struct jp_cursor *in)
{
    struct jp_span padded = jp_read_span(in, jp_read_u32(in));
    return jp_take_until(&padded, '\0');
}

/* Consumes one entry, which has the header of a record. */
static void add_build_id(struct jp_perf_header *header, struct jp_cursor *in)
{
    jp_read_u32(in);
    uint16_t misc = jp_read_u16(in);
    struct jp_cursor entry =
        jp_perf_cursor(header, jp_read_span(in, (uint64_t)jp_read_u16(in) - JP_PERF_RECORD_HEADER));
    jp_read_u32(&entry); /* a pid */
    struct jp_span id = jp_read_span(&entry, BUILD_ID_ROOM);
    uint8_t size = jp_read_u8(&entry);
    jp_read_span(&entry, 3);
    uint32_t path = intern(header, jp_read_string(&entry));
    id = jp_span_head(id, misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_ROOM);
    if (!entry.failed)
        jp_must(jp_table_set(&header->build_ids, path, 0, intern(header, id)));
}

/* With these, the command after "--" only says how long to record. */
static bool chooses_target(struct jp_span option)
{
    static const char *const prefixes[] = {"-p",    "-t",    "-a",         "-u",    "-C",
                                           "--pid", "--tid", "--all-cpus", "--uid", "--cpu"};
    for (size_t i = 0; i < JP_LENGTH(prefixes); i++)
        if (jp_span_starts(option, prefixes[i]))
            return true;
    return false;
}

/* The recorded command where "--" shows it, and otherwise all of perf's own. */
static void read_command(struct jp_perf_header *header, struct jp_cursor *in)
{
    struct jp_buffer line = {0};
    bool keeps_rest = false;
    for (uint32_t count = jp_read_u32(in); count > 0 && !in->failed; count--) {
        struct jp_span word = take_text(in);
        jp_put_format(&line, "%.*s ", JP_SPAN_ARGS(word));
        if (!keeps_rest && jp_span_is(word, "--"))
            jp_buffer_clear(&line);
        keeps_rest |= jp_span_is(word, "--") || chooses_target(word);
    }
    header->command = intern(header, jp_span_trim(jp_buffer_span(&line)));
    jp_buffer_free(&line);
}

static void read_event_names(struct jp_perf_header *header, struct jp_cursor *in)
{
    uint32_t count = jp_read_u32(in), attr_size = jp_read_u32(in);
    for (uint32_t i = 0; i < count && i < header->events.count; i++) {
        jp_read_span(in, attr_size);
        uint64_t ids = jp_read_u32(in);
        header->events.items[i].name = intern(header, take_text(in));
        jp_read_span(in, ids * 8);
    }
}

static void read_clock(struct jp_perf_header *header, struct jp_cursor *in)
{
    jp_read_span(in, 8); /* a version, and the clock's id */
    uint64_t wall_time = jp_read_u64(in), time = jp_read_u64(in);
    header->wall_offset = in->failed ? 0 : wall_time - time;
}

static void read_feature(struct jp_perf_header *header, uint64_t feature, struct jp_cursor in)
{
    if (feature == FEATURE_HOST)
        header->host = intern(header, take_text(&in));
    else if (feature == FEATURE_ARCHITECTURE)
        header->architecture = intern(header, take_text(&in));
    else if (feature == FEATURE_COMMAND)
        read_command(header, &in);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, &in);
    else if (feature == FEATURE_CLOCK)
        read_clock(header, &in);
    while (feature == FEATURE_BUILD_IDS && in.left)
        add_build_id(header, &in);
}

void jp_perf_header_learn(struct jp_perf_header *header, const struct jp_perf_record *record)
{
    struct jp_cursor whole = jp_perf_cursor(header, record->bytes), body = whole;
    jp_read_span(&body, JP_PERF_RECORD_HEADER);
    if (record->type == JP_PERF_ATTR) {
        add_event(header, &body);
        add_ids(header, body);
    } else if (record->type == JP_PERF_BUILD_ID) {
        add_build_id(header, &whole);
    } else if (record->type == JP_PERF_FEATURE) {
        uint64_t feature = jp_read_u64(&body);
        read_feature(header, feature, body);
    } else if (record->type == JP_PERF_TIME_CONV) {
        header->scale.shift = jp_read_u64(&body);
        header->scale.multiplier = jp_read_u64(&body);
        header->scale.zero = jp_read_u64(&body);
    }
}

/* Consumes the offset and size of a section, and gives its bytes until the stream's next use. */
static struct jp_cursor open_section(const struct jp_perf_header *header, struct jp_cursor *in,
                                     struct jp_stream *stream)
{
    uint64_t offset = jp_read_u64(in), size = jp_read_u64(in);
    jp_stream_seek(stream, offset);
    stream->limit = JP_MIN(jp_range_end(offset, size), (uint64_t)INT64_MAX);
    return jp_perf_cursor(header, jp_stream_peek(stream, size));
}

static void read_events(struct jp_perf_header *header, struct jp_cursor entries,
                        uint64_t entry_size, int fd, uint64_t file_size)
{
    struct jp_stream ids = jp_stream_of(fd);
    /* Sound lists of ids do not overlap, and so are no larger than the file. */
    for (uint64_t seen = 0;
         entry_size > SECTION_SIZE && entries.left >= entry_size && seen <= file_size;
         seen += ids.window.size) {
        struct jp_cursor attr =
            jp_perf_cursor(header, jp_read_span(&entries, entry_size - SECTION_SIZE));
        add_event(header, &attr);
        add_ids(header, open_section(header, &entries, &ids));
    }
    jp_stream_free(&ids);
}

static void read_features(struct jp_perf_header *header, uint64_t features, int fd)
{
    char table[64 * SECTION_SIZE];
    ssize_t size = jp_read_at(fd, table, sizeof table, header->data_end);
    struct jp_cursor sections =
        jp_perf_cursor(header, (struct jp_span){table, size < 0 ? 0 : (size_t)size});
    struct jp_stream stream = jp_stream_of(fd);
    for (; features && !sections.failed; features &= features - 1)
        read_feature(header, (uint64_t)__builtin_ctzll(features),
                     open_section(header, &sections, &stream));
    jp_stream_free(&stream);
}

static void read_sections(struct jp_perf_header *header, struct jp_cursor *in, int fd,
                          uint64_t file_size)
{
    uint64_t entry_size = jp_read_u64(in);
    struct jp_stream stream = jp_stream_of(fd);
    read_events(header, open_section(header, in, &stream), entry_size, fd, file_size);
    jp_stream_free(&stream);

    header->data_start = jp_read_u64(in);
    header->data_end = jp_range_end(header->data_start, jp_read_u64(in));
    jp_read_span(in, SECTION_SIZE);
    uint64_t features = jp_read_u64(in);
    /* The bits are in words of the writer's size, and perf always records the host's name. */
    if (header->big_endian && !(features >> FEATURE_HOST & 1))
        features = features << 32 | features >> 32;
    header->has_parts = features >> FEATURE_PARTS & 1;
    header->is_unfinished = header->data_end == header->data_start || header->data_end > file_size;
    if (header->is_unfinished)
        header->data_end = file_size;
    else
        read_features(header, features, fd);
}

int jp_perf_header_read(struct jp_perf_header *header, int fd, const char *path,
                        struct jp_error *error)
{
    char bytes[FILE_HEADER_SIZE];
    struct stat status;
    ssize_t got = jp_read_at(fd, bytes, sizeof bytes, 0);
    if (got < 0 || fstat(fd, &status) != 0)
        return jp_fail_errno(error, "cannot read %s", path);
    struct jp_span head = {bytes, (size_t)got};
    header->big_endian = jp_span_starts(head, SWAPPED_MAGIC);
    struct jp_cursor in = jp_perf_cursor(header, jp_span_after(head, strlen(MAGIC)));
    uint64_t size = jp_read_u64(&in);
    header->data_start = size;
    header->data_end = (uint64_t)status.st_size;
    if (size == PIPE_HEADER_SIZE)
        return 0;
    if (size >= FILE_HEADER_SIZE && got == FILE_HEADER_SIZE)
        read_sections(header, &in, fd, (uint64_t)status.st_size);
    return header->events.count && header->data_start <= header->data_end
               ? 0
               : jp_fail(error, JITPROF_EFORMAT, "%s is damaged or cut short in its header", path);
}

static uint32_t machine_named(struct jp_span architecture)
{
    static const struct {
        const char *prefix;
        uint32_t machine;
    } known[] = {{"x86_64", EM_X86_64}, {"aarch64", EM_AARCH64}, {"arm64", EM_AARCH64},
                 {"arm", EM_ARM},       {"i386", EM_386},        {"i586", EM_386},
                 {"i686", EM_386},      {"riscv", EM_RISCV},     {"ppc64", EM_PPC64},
                 {"ppc", EM_PPC},       {"s390", EM_S390},       {"mips", EM_MIPS}};
    for (size_t i = 0; i < JP_LENGTH(known); i++)
        if (jp_span_starts(architecture, known[i].prefix))
            return known[i].machine;
    return 0;
}

/* For an unfinished file. perf asks for a set of registers that is particular to each CPU. */
static uint32_t machine_by_registers(const struct jp_perf_header *header)
{
    const uint64_t x86_64 = 0xff0fff, aarch64 = 0x1ffffffff, vector_size = UINT64_C(1) << 46;
    JP_EACH (event, &header->events) {
        if (event->format.user_registers == x86_64)
            return EM_X86_64;
        if ((event->format.user_registers & ~vector_size) == aarch64)
            return EM_AARCH64;
    }
    return 0;
}

void jp_perf_header_settle(struct jp_perf_header *header)
{
    header->machine = header->architecture
                          ? machine_named(jp_strings_get(&header->strings, header->architecture))
                          : machine_by_registers(header);
    JP_EACH (event, &header->events)
        event->format.machine = header->machine;
}

struct jp_span jp_perf_build_id(struct jp_perf_header *header, struct jp_span path)
{
    uint32_t id = jp_table_get(&header->build_ids, intern(header, path), 0);
    return jp_strings_get(&header->strings, id == JP_NONE ? 0 : id);
}

void jp_perf_header_free(struct jp_perf_header *header)
{
    free(header->events.items);
    jp_table_free(&header->events_by_id);
    jp_table_free(&header->build_ids);
    jp_strings_free(&header->strings);
}
