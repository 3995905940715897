/* Compression for outputs whose readers expect gzip. */
#ifndef JP_VIEW_GZIP_H
#define JP_VIEW_GZIP_H

#include "base/buffer.h"

/* Appends one gzip member. */
void jp_put_gzip(struct jp_buffer *out, struct jp_span bytes);

#endif
