#include "import/perf_part.h"

#include "base/must.h"

#include <zstd.h>

#define PLAIN_STEP (128 * JP_KIB)

/* Sets the record from its header, and returns the size that this states; SIZE_MAX without one. */
JP_ALWAYS_INLINE size_t open_record(const struct jp_perf_part *part, struct jp_span bytes,
                                    struct jp_perf_record *record)
{
    if (bytes.size < JP_PERF_RECORD_HEADER)
        return SIZE_MAX;
    struct jp_cursor in = {bytes.data, JP_PERF_RECORD_HEADER, .big_endian = part->big_endian};
    record->type = jp_read_u32(&in);
    record->misc = jp_read_u16(&in);
    record->bytes = (struct jp_span){bytes.data, jp_read_u16(&in)};
    return record->bytes.size;
}

static bool is_garbage(const struct jp_perf_record *record, size_t size)
{
    return size != SIZE_MAX && (size < JP_PERF_RECORD_HEADER || record->type - 1 > UINT8_MAX);
}

static void decompress_more(struct jp_perf_part *part)
{
    struct jp_buffer *plain = &part->plain;
    plain->size -= part->consumed;
    if (plain->size)
        memmove(plain->data, plain->data + part->consumed, plain->size);
    part->consumed = 0;
    part->decoder = part->decoder ? part->decoder : ZSTD_createDCtx();
    ZSTD_outBuffer out = {jp_buffer_room(plain, PLAIN_STEP), PLAIN_STEP, 0};
    ZSTD_inBuffer in = {part->packed.data, part->packed.size, 0};
    jp_must(part->decoder && out.dst);
    if (ZSTD_isError(ZSTD_decompressStream(part->decoder, &out, &in)))
        part->state = JP_PERF_DAMAGED;
    plain->size += out.pos;
    part->packed = jp_span_after(part->packed, in.pos);
    part->may_flush = out.pos == out.size;
}

static bool next_decompressed(struct jp_perf_part *part, struct jp_perf_record *record)
{
    while (part->state == JP_PERF_SOUND) {
        struct jp_span ahead = jp_span_after(jp_buffer_span(&part->plain), part->consumed);
        size_t size = open_record(part, ahead, record);
        if (is_garbage(record, size)) {
            part->state = JP_PERF_DAMAGED;
        } else if (size <= ahead.size) {
            part->consumed += size;
            return true;
        } else if (part->packed.size || part->may_flush) {
            decompress_more(part);
        } else {
            break;
        }
    }
    return false;
}

JP_ALWAYS_INLINE bool next_stored(struct jp_perf_part *part, struct jp_perf_record *record)
{
    struct jp_span ahead = jp_stream_peek(&part->stream, JP_PERF_RECORD_HEADER);
    size_t size = open_record(part, ahead, record);
    if (JP_UNLIKELY(is_garbage(record, size))) {
        part->state = JP_PERF_DAMAGED;
        return false;
    }
    if (JP_UNLIKELY(size > ahead.size)) {
        ahead = size == SIZE_MAX ? ahead : jp_stream_peek(&part->stream, size);
        record->bytes.data = ahead.data;
        if (size > ahead.size) {
            bool is_torn = ahead.size || part->consumed < part->plain.size;
            part->state = is_torn ? JP_PERF_TORN : JP_PERF_SOUND;
            return false;
        }
    }
    jp_stream_skip(&part->stream, size);
    return true;
}

/* Deals with the records that hold, or are followed by, other data. False for any other. */
static bool unwrap(struct jp_perf_part *part, const struct jp_perf_record *record)
{
    struct jp_cursor body = jp_cursor_of(jp_span_after(record->bytes, JP_PERF_RECORD_HEADER));
    body.big_endian = part->big_endian;
    uint64_t payload = 0;
    if (record->type == JP_PERF_COMPRESSED)
        part->packed = jp_read_span(&body, body.left);
    else if (record->type == JP_PERF_COMPRESSED_PADDED)
        part->packed = jp_read_span(&body, jp_read_u64(&body));
    else if (record->type == JP_PERF_TRACING_DATA)
        payload = jp_read_u32(&body);
    else if (record->type == JP_PERF_AUXTRACE)
        payload = jp_read_u64(&body);
    else
        return false;
    if (body.failed || payload > part->stream.limit - part->stream.offset)
        part->state = body.failed ? JP_PERF_DAMAGED : JP_PERF_TORN;
    else
        jp_stream_skip(&part->stream, payload);
    return true;
}

bool jp_perf_part_next(struct jp_perf_part *part, struct jp_perf_record *record)
{
    do {
        if ((part->decoder || part->packed.size) && next_decompressed(part, record))
            return true;
        if (part->state != JP_PERF_SOUND || !next_stored(part, record))
            return false;
    } while (record->type >= JP_PERF_ATTR && unwrap(part, record));
    return true;
}

void jp_perf_part_reset(struct jp_perf_part *part)
{
    jp_stream_seek(&part->stream, part->start);
    jp_buffer_free(&part->plain);
    ZSTD_freeDCtx(part->decoder);
    *part = (struct jp_perf_part){part->stream, part->big_endian, .start = part->start};
}
