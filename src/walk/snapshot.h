/* A thread's registers and stack bytes at the instant of a sample. */
#ifndef JP_WALK_SNAPSHOT_H
#define JP_WALK_SNAPSHOT_H

#include "base/span.h"

struct jp_snapshot {
    uint64_t pc, sp, fp;
    uint64_t link;        /* AArch64's x30 */
    bool is_32_bit;       /* the thread ran in the CPU's 32-bit mode */
    bool lacks_registers; /* only pc and sp are known */
    struct jp_span stack; /* from sp upwards */
};

/* The copy of the `size` bytes at `address`, or NULL. */
static inline const char *jp_snapshot_bytes(const struct jp_snapshot *snapshot, uint64_t address,
                                            size_t size)
{
    uint64_t offset = address - snapshot->sp;
    return offset < snapshot->stack.size && size <= snapshot->stack.size - offset
               ? snapshot->stack.data + offset
               : NULL;
}

static inline bool jp_snapshot_word(const struct jp_snapshot *snapshot, uint64_t address,
                                    uint64_t *word)
{
    const char *bytes = jp_snapshot_bytes(snapshot, address, sizeof *word);
    if (bytes)
        memcpy(word, bytes, sizeof *word);
    return bytes;
}

#endif
