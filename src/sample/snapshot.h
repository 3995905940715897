/* A thread's registers and stack bytes at the instant of a sample. */
#ifndef JP_SAMPLE_SNAPSHOT_H
#define JP_SAMPLE_SNAPSHOT_H

#include "base/span.h"

struct jp_snapshot {
    uint64_t pc, sp, fp;
    uint64_t link;        /* AArch64's x30 */
    bool is_32_bit;       /* the thread ran in the CPU's 32-bit mode */
    struct jp_span stack; /* from sp upwards */
};

#endif
