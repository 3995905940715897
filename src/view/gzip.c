#include "view/gzip.h"

#include "base/must.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WRAPPER 16 /* added to the window's bits */
#define MEMORY_LEVEL 8
#define CHUNK JP_MIB

void jp_put_gzip(struct jp_buffer *out, struct jp_span bytes)
{
    z_stream stream = {0};
    jp_must(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                         Z_DEFAULT_STRATEGY) == Z_OK);
    for (int status = Z_OK; status != Z_STREAM_END;) {
        struct jp_span chunk = jp_span_head(bytes, CHUNK);
        stream.next_in = (const Bytef *)chunk.data;
        stream.avail_in = (uInt)chunk.size;
        stream.next_out = (Bytef *)jp_buffer_room(out, CHUNK);
        stream.avail_out = CHUNK;
        jp_must(stream.next_out);
        status = deflate(&stream, chunk.size == bytes.size ? Z_FINISH : Z_NO_FLUSH);
        out->size += CHUNK - stream.avail_out;
        bytes = jp_span_after(bytes, chunk.size - stream.avail_in);
    }
    deflateEnd(&stream);
}
