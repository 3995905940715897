/* The frame rules that a JIT declares (jitprof/frames.h), packed as they travel in events, and the
 * DWARF call frame information that says the same to perf and GDB. */
#ifndef JP_EVENTS_FRAMES_H
#define JP_EVENTS_FRAMES_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

#include <jitprof/frames.h>

/* Checks rules for `size` bytes of this machine's code, and appends them. Fails with
 * JITPROF_EINVAL or JITPROF_ENOMEM, and then leaves the size of `packed` as it was. */
int jp_frames_pack(struct jp_buffer *packed, const struct jitprof_frame_rule *rules, size_t count,
                   uint64_t size, struct jp_error *error);

/* Appends one rule, unchecked. `previous` is the offset of the rule before it, or 0. */
void jp_frames_put(struct jp_buffer *packed, uint32_t previous, struct jitprof_frame_rule rule);

/* Steps `rule`, which starts as {0}, to the next one. False at the end. */
bool jp_frames_next(struct jp_cursor *packed, struct jitprof_frame_rule *rule);

/* The rule that holds at `offset`; JITPROF_FRAME_UNKNOWN before the first. */
struct jitprof_frame_rule jp_frames_at(struct jp_span packed, uint64_t offset);

/* The same with CHAIN spelt out as the FP rule that holds in the body of such a function. */
struct jitprof_frame_rule jp_frame_in_body(struct jitprof_frame_rule rule, uint32_t machine);

/* One block, and the rules that cover it: its own, or those of its arena. */
struct jp_framed_code {
    uint64_t start, size;
    struct jp_span frames;
    uint64_t origin; /* the address that the rules' offsets count from */
    uint32_t machine;
};

/* Appends the contents of an .eh_frame section, with absolute addresses. DWARF cannot reach an
 * anchor, so such code appears to have no caller. */
void jp_frames_put_eh_frame(struct jp_buffer *out, const struct jp_framed_code *code);

#define JP_EH_FRAME_HEADER_SIZE 20

/* Appends the data of a jitdump's UNWIND record: .eh_frame as if placed after the code, at its size
 * rounded up to 8, and then JP_EH_FRAME_HEADER_SIZE bytes of .eh_frame_hdr. */
void jp_frames_put_jitdump_unwind(struct jp_buffer *out, const struct jp_framed_code *code);

#endif
