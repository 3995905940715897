#include "warmstart/deflate.h"

#include <jitprof/common.h>

#define ZLIB_CONST
#include <zlib.h>

static z_stream stream_of(struct jp_span input)
{
    return (z_stream){.next_in = (const Bytef *)input.data, .avail_in = (uInt)input.size};
}

/* Calls deflate or inflate once, with room for at least `wanted` more bytes. Z_OK asks for more. */
static int step(int (*code)(z_streamp, int), z_stream *stream, size_t wanted,
                struct jp_buffer *output)
{
    stream->next_out = (Bytef *)jp_buffer_room(output, wanted);
    if (!stream->next_out)
        return Z_MEM_ERROR;
    stream->avail_out = (uInt)wanted;
    int result = code(stream, Z_FINISH);
    output->size += wanted - stream->avail_out;
    return result == Z_BUF_ERROR && stream->avail_out == 0 ? Z_OK : result;
}

void jp_deflate(struct jp_span plain, struct jp_buffer *packed)
{
    z_stream stream = stream_of(plain);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) !=
            Z_OK ||
        step(deflate, &stream, deflateBound(&stream, plain.size), packed) != Z_STREAM_END)
        packed->failed = true;
    deflateEnd(&stream);
}

int jp_inflate(struct jp_span packed, size_t limit, struct jp_buffer *plain)
{
    z_stream stream = stream_of(packed);
    int result = inflateInit2(&stream, -MAX_WBITS);
    while (result == Z_OK && plain->size <= limit)
        result = step(inflate, &stream, JP_MIN(limit + 1, 256 * JP_KIB), plain);
    inflateEnd(&stream);
    if (plain->size > limit)
        return JITPROF_ELIMIT;
    return result == Z_STREAM_END ? 0 : result == Z_MEM_ERROR ? JITPROF_ENOMEM : JITPROF_EFORMAT;
}
