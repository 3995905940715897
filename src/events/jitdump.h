/* The layout of Linux perf's jitdump, for our writer and our reader. Integers are in the writer's
 * byte order. Records follow one another unaligned, so these structs are copied, never pointed at.
 */
#ifndef JP_EVENTS_JITDUMP_H
#define JP_EVENTS_JITDUMP_H

#include <stdint.h>

/* For printf, with the uint32_t PID that the process knows itself by; and for fnmatch. */
#define JP_JITDUMP_NAME "jit-%u.dump"
#define JP_JITDUMP_PATTERN "jit-*.dump"

#define JP_JITDUMP_MAGIC UINT32_C(0x4A695444)
#define JP_JITDUMP_VERSION 1               /* the specification says 2, which perf refuses */
#define JP_JITDUMP_CPU_COUNTER UINT64_C(1) /* a header flag: times are the CPU's own counter */

struct jp_jitdump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

enum jp_jitdump_type {
    JP_JITDUMP_LOAD,
    JP_JITDUMP_MOVE,
    JP_JITDUMP_LINES, /* this and UNWIND belong to the next LOAD in the file */
    JP_JITDUMP_CLOSE,
    JP_JITDUMP_UNWIND,
};

/* Starts every record; `size` includes it. The structs below follow it. */
struct jp_jitdump_prefix {
    uint32_t type, size;
    uint64_t time;
};

/* Then the name with a NUL, and the code. */
struct jp_jitdump_load {
    uint32_t pid, tid;
    uint64_t virtual_address, address, size, index;
};

struct jp_jitdump_move {
    uint32_t pid, tid;
    uint64_t virtual_address, from, to, size, index;
};

/* Then `count` of jp_jitdump_line. */
struct jp_jitdump_lines {
    uint64_t address, count;
};

/* Then the file name with a NUL. */
struct jp_jitdump_line {
    uint64_t address;
    uint32_t line, column;
};

/* Then .eh_frame and, last, .eh_frame_hdr; `size` covers both. */
struct jp_jitdump_unwind {
    uint64_t size, header_size, mapped_size;
};

#endif
