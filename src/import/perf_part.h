/* The records of one file of perf's, in the order in which they were written, and decompressed. */
#ifndef JP_IMPORT_PERF_PART_H
#define JP_IMPORT_PERF_PART_H

#include "import/perf_header.h"

/* Set the first three; the rest starts as {0}. */
struct jp_perf_part {
    struct jp_stream stream; /* with the offset and the limit of the records */
    bool big_endian;
    uint64_t start;

    /* Why the records ended before the file did, at the stream's offset. */
    enum {
        JP_PERF_SOUND,
        JP_PERF_TORN,
        JP_PERF_DAMAGED
    } state;
    /* All compressed records are one stream, in which a record may span two of them. */
    struct ZSTD_DCtx_s *decoder;
    struct jp_span packed; /* what the decoder has yet to take */
    bool may_flush;        /* the decoder may hold more without that */
    struct jp_buffer plain;
    size_t consumed; /* of `plain` */
};

/* False at the end. The record is valid until the next call. */
bool jp_perf_part_next(struct jp_perf_part *part, struct jp_perf_record *record);

/* Frees its buffers, and returns it to the first record. */
void jp_perf_part_reset(struct jp_perf_part *part);

#endif
