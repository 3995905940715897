/* Turns the kernel's perf_event records into events, whether from a ring or from a file. */
#ifndef JP_SAMPLE_PERF_RECORD_H
#define JP_SAMPLE_PERF_RECORD_H

#include "events/event.h"

#define JP_PERF_FORMAT_LOST (1U << 4) /* newer than some kernel headers that we build with */

/* What the perf_event_attr behind a record said, and where the record was made. */
struct jp_perf_format {
    uint64_t sample_type, read_format, branch_sample_type, user_registers;
    bool sample_id_all;
    bool big_endian;
    uint32_t machine; /* ELF machine number */
    uint32_t counter;
    bool period_is_count; /* a sample's `period` becomes the last of the values that it read */
};

/* The registers that a snapshot needs, as a sample_regs_user mask; 0 on an unknown machine. */
uint64_t jp_perf_snapshot_registers(uint32_t machine);

/* A `record` includes its header. Both return 0 if it has no such field. */
uint64_t jp_perf_record_time(const struct jp_perf_format *format, struct jp_span record);
uint64_t jp_perf_record_id(const struct jp_perf_format *format, struct jp_span record);

/* Emits what the record says, if anything. A sample's frames are the kernel's frame-pointer chain,
 * and it has a snapshot if registers were asked for. False if the record is malformed. */
bool jp_perf_record_emit(const struct jp_perf_format *format, struct jp_span bytes,
                         struct jp_sink *sink);

#endif
