#include "import/jitdump_records.h"

#include "base/must.h"

#define PREFIX_SIZE sizeof(struct jp_jitdump_prefix)
#define LOAD_SIZE (PREFIX_SIZE + sizeof(struct jp_jitdump_load))
#define UNKNOWN_TYPE_LIMIT 256
#define UNKNOWN_SIZE_LIMIT (16 * JP_MIB)
#define PADDING_LIMIT 64
#define V8_PADDING 0xdeadbeef

bool jp_is_jitdump(struct jp_span head)
{
    struct jp_cursor in = jp_cursor_of(head);
    uint32_t magic = jp_read_u32(&in);
    return magic == JP_JITDUMP_MAGIC || magic == __builtin_bswap32(JP_JITDUMP_MAGIC);
}

void jp_jitdump_read_header(struct jp_jitdump *dump)
{
    struct jp_jitdump_header *header = &dump->header;
    struct jp_span bytes = jp_stream_peek(&dump->stream, sizeof *header);
    struct jp_cursor in = jp_cursor_of(bytes);
    header->magic = jp_read_u32(&in);
    if (bytes.size < sizeof *header || header->magic == 0)
        return;
    in.big_endian = dump->big_endian = header->magic != JP_JITDUMP_MAGIC;
    header->version = jp_read_u32(&in);
    header->size = jp_read_u32(&in);
    header->machine = jp_read_u32(&in);
    header->padding = jp_read_u32(&in);
    header->pid = jp_read_u32(&in);
    header->time = jp_read_u64(&in);
    header->flags = jp_read_u64(&in);
    dump->lines.is_v8 = header->padding == V8_PADDING;
    dump->is_refused = !jp_is_jitdump(bytes) || header->version > 2;
    dump->has_header = !dump->is_refused;
    /* Mono gives 8 as the size of its 40 bytes. After a size that is garbage, a search goes on. */
    bool is_longer = header->size > sizeof *header && header->size <= 4 * JP_KIB;
    if (dump->has_header)
        jp_stream_skip(&dump->stream, is_longer ? header->size : sizeof *header);
}

struct jp_jitdump_move jp_jitdump_take_move(struct jp_cursor *body)
{
    struct jp_jitdump_move move;
    move.pid = jp_read_u32(body);
    move.tid = jp_read_u32(body);
    move.virtual_address = jp_read_u64(body);
    move.from = jp_read_u64(body);
    move.to = jp_read_u64(body);
    move.size = jp_read_u64(body);
    move.index = jp_read_u64(body);
    return move;
}

struct jp_jitdump_unwind jp_jitdump_take_unwind(struct jp_cursor *body)
{
    struct jp_jitdump_unwind unwind;
    unwind.size = jp_read_u64(body);
    unwind.header_size = jp_read_u64(body);
    unwind.mapped_size = jp_read_u64(body);
    return unwind;
}

void jp_jitdump_keep(struct jp_buffer *pending, struct jp_cursor body)
{
    jp_buffer_clear(pending);
    jp_put_bytes(pending, body.next, body.left);
    jp_must(!pending->failed);
}

JP_ALWAYS_INLINE struct jp_jitdump_prefix take_prefix(const struct jp_jitdump *dump,
                                                      struct jp_cursor *head)
{
    struct jp_jitdump_prefix prefix;
    prefix.type = jp_read_u32(head);
    prefix.size = jp_read_u32(head);
    prefix.time = jp_read_u64(head);
    if (JP_UNLIKELY(jp_jitdump_is_scaled(dump))) {
        unsigned __int128 product = (unsigned __int128)prefix.time * dump->scale.multiplier;
        prefix.time = dump->scale.zero + (uint64_t)(product >> dump->scale.shift % 64);
    }
    return prefix;
}

/* Whether a record's fields agree with its size. It is judged before all of it is there, since
 * garbage may claim any size. While searching past damage, the test is stricter. */
JP_ALWAYS_INLINE bool is_plausible(const struct jp_jitdump *dump, struct jp_jitdump_prefix prefix,
                                   struct jp_cursor body)
{
    if (prefix.size < PREFIX_SIZE || prefix.size > JP_JITDUMP_RECORD_LIMIT ||
        (dump->is_searching && !dump->has_other_clock && !jp_jitdump_is_in_run(dump, prefix.time)))
        return false;
    uint64_t size = prefix.size - PREFIX_SIZE;
    switch (prefix.type) {
    case JP_JITDUMP_LOAD: {
        struct jp_jitdump_load load = jp_jitdump_take_load(&body);
        uint64_t room = size - JP_MIN(size, sizeof load);
        bool has_code = load.size < room && room - load.size <= JP_JITDUMP_NAME_LIMIT;
        bool is_in_place = load.virtual_address == load.address;
        if (dump->is_searching)
            return has_code && load.address && (is_in_place || load.virtual_address == 0);
        return has_code || (room && room <= JP_JITDUMP_NAME_LIMIT && is_in_place);
    }
    case JP_JITDUMP_MOVE:
        return size >= sizeof(struct jp_jitdump_move) && size < 2 * sizeof(struct jp_jitdump_move);
    case JP_JITDUMP_LINES:
        jp_read_u64(&body);
        return size >= sizeof(struct jp_jitdump_lines) && !dump->is_searching &&
               size / JP_JITDUMP_NAME_LIMIT <= jp_read_u64(&body);
    case JP_JITDUMP_UNWIND: {
        struct jp_cursor fields = body;
        struct jp_jitdump_unwind unwind = jp_jitdump_take_unwind(&fields);
        return size >= sizeof unwind && unwind.header_size <= unwind.size &&
               size - sizeof unwind - unwind.size < PADDING_LIMIT;
    }
    default:
        return prefix.type < UNKNOWN_TYPE_LIMIT && size <= UNKNOWN_SIZE_LIMIT &&
               !dump->is_searching && (prefix.type != JP_JITDUMP_CLOSE || size < PADDING_LIMIT);
    }
}

/* Nothing in a record of unknown type tells it from garbage, but what follows it does. */
static bool is_followed_by_record(struct jp_jitdump *dump, size_t size)
{
    struct jp_span rest = jp_span_after(jp_stream_peek(&dump->stream, size + LOAD_SIZE), size);
    struct jp_cursor head = jp_jitdump_cursor(dump, rest);
    struct jp_jitdump_prefix next = take_prefix(dump, &head);
    return rest.size < LOAD_SIZE || (next.type == 0 && next.size == 0) ||
           is_plausible(dump, next, head);
}

/* A LOAD that is read from a byte too early has sizes that agree as well, but not with its name. */
static bool has_sound_name(struct jp_cursor body)
{
    struct jp_jitdump_load load = jp_jitdump_take_load(&body);
    jp_read_string(&body);
    return !body.failed && (body.left == 0 || body.left - load.size < PADDING_LIMIT);
}

enum finding {
    RECORD,
    NO_RECORD,
    PART_OF_RECORD,
    NOTHING,
};

JP_ALWAYS_INLINE enum finding inspect(struct jp_jitdump *dump, bool is_final,
                                      struct jp_jitdump_record *record)
{
    struct jp_span bytes = jp_stream_peek(&dump->stream, LOAD_SIZE);
    struct jp_cursor head = jp_jitdump_cursor(dump, bytes);
    struct jp_jitdump_prefix prefix = take_prefix(dump, &head);
    if (bytes.size == 0)
        return NOTHING;
    if (head.failed || bytes.size < JP_MIN(prefix.size, LOAD_SIZE))
        return PART_OF_RECORD;
    if (!is_final && !dump->is_searching && prefix.type == 0 && prefix.size == 0)
        return NOTHING; /* space that the writer has yet to fill */
    struct jp_cursor fields = head;
    uint32_t pid = jp_read_u32(&fields); /* if it is a LOAD */
    if (!is_plausible(dump, prefix, head) ||
        (prefix.type > JP_JITDUMP_UNWIND && !is_followed_by_record(dump, prefix.size)))
        return NO_RECORD;
    bytes = jp_stream_peek(&dump->stream, prefix.size); /* which may move what `head` read */
    if (bytes.size < prefix.size)
        return PART_OF_RECORD;
    /* Field by field: a whole struct would be built on the stack, and loading that stalls. */
    record->prefix.type = prefix.type;
    record->prefix.size = prefix.size;
    record->prefix.time = prefix.time;
    record->body.next = bytes.data + PREFIX_SIZE;
    record->body.left = prefix.size - PREFIX_SIZE;
    record->body.failed = false;
    record->body.big_endian = dump->big_endian;
    bool is_doubtful =
        prefix.type == JP_JITDUMP_LOAD && (dump->is_searching || pid != dump->header.pid);
    return is_doubtful && !has_sound_name(record->body) ? NO_RECORD : RECORD;
}

static void widen_gap(struct jp_jitdump *dump, bool is_torn)
{
    struct jp_span bytes = jp_stream_peek(&dump->stream, 1);
    size_t zeros = 0;
    while (zeros < bytes.size && bytes.data[zeros] == 0)
        zeros++;
    if (!dump->is_searching)
        dump->gap = (struct jp_jitdump_gap){dump->stream.offset, is_torn, false};
    dump->is_searching = true;
    dump->gap.is_dirty |= zeros == 0;
    /* A record starts with at most seven zeros. */
    jp_stream_skip(&dump->stream, zeros > 8 ? zeros - 7 : 1);
}

bool jp_jitdump_find(struct jp_jitdump *dump, bool is_final, struct jp_jitdump_record *record)
{
    for (;;) {
        enum finding finding = inspect(dump, is_final, record);
        if (finding == RECORD)
            return true;
        if (finding == NOTHING || (finding == PART_OF_RECORD && !is_final))
            return false;
        /* A size that reaches past the end may be garbage, with sound records after it. */
        widen_gap(dump, finding == PART_OF_RECORD);
    }
}
