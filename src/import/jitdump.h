/* Reads a jitdump, finished or still growing, and saves all that it can from a damaged one. */
#ifndef JP_IMPORT_JITDUMP_H
#define JP_IMPORT_JITDUMP_H

#include "base/stream.h"
#include "events/jitdump.h"
#include "import/arrival.h"
#include "import/jitdump_lines.h"

/* A count of the CPU's own counter is the time `zero + (count * multiplier >> shift)`. */
struct jp_counter_scale {
    uint64_t shift, multiplier, zero;
};

/* Set the first five; the rest starts as {0}. */
struct jp_jitdump {
    struct jp_stream stream;
    const char *name; /* borrowed; for notes */
    uint32_t pid;     /* as the samples have it, which in a container is not as the writer saw it */
    /* When the process ran, on the samples' clock. Records outside this are on another clock. */
    uint64_t born, now;
    /* Optional, where the samples are not on CLOCK_MONOTONIC: a clause that says so, and how their
     * clock follows the CPU's counter. */
    const char *clock_fault;
    struct jp_counter_scale scale;

    bool more;          /* the last read stopped at a record that is later than `until` */
    uint64_t next_time; /* of that record */

    struct jp_jitdump_header header; /* in our byte order */
    bool has_header, is_refused, big_endian, has_other_clock;
    /* Set from a place where no record starts until the next sound one. */
    bool is_searching;
    struct jp_jitdump_gap {
        uint64_t start;
        bool is_torn;  /* a record starts there, but the file ends before it does */
        bool is_dirty; /* it holds something other than zeros, which are space set aside */
    } gap;
    uint64_t first_damage;                          /* 0 if there is none */
    struct jp_buffer pending_lines, pending_unwind; /* record bodies that wait for their LOAD */
    struct jp_jitdump_lines_reader lines;
    uint64_t recent_loads[64];
};

/* Emits CODE and MOVE events for the whole records that follow those already read, up to the first
 * that is later than `until`. Code on another clock is stamped with `arrival`. With `is_final`
 * nothing more will be written, and a NOTE tells of any damage. */
void jp_jitdump_read(struct jp_jitdump *dump, uint64_t until, struct jp_arrival arrival,
                     bool is_final, struct jp_sink *sink);

/* Frees its buffers, and returns it to the start of the file. */
void jp_jitdump_reset(struct jp_jitdump *dump);

#endif
