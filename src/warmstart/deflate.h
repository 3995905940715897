/* Raw deflate streams, without a zlib or gzip wrapper. Inputs are smaller than 4 GiB. */
#ifndef JP_WARMSTART_DEFLATE_H
#define JP_WARMSTART_DEFLATE_H

#include "base/buffer.h"

/* Appends to `packed`, which fails when out of memory. */
void jp_deflate(struct jp_span plain, struct jp_buffer *packed);

/* Appends to `plain`. Returns 0, JITPROF_ENOMEM, JITPROF_ELIMIT if that grows beyond `limit`, or
 * JITPROF_EFORMAT unless `packed` starts with a whole stream. */
int jp_inflate(struct jp_span packed, size_t limit, struct jp_buffer *plain);

#endif
