/* What JITPROF_DISABLE makes of the calls in jitprof.h, which is the header to include. */
#ifndef JITPROF_DISABLED_H
#define JITPROF_DISABLED_H

JITPROF_INLINE int jitprof_active(const struct jitprof *jp)
{
    (void)jp;
    return 0;
}

JITPROF_INLINE int jitprof_open(struct jitprof **jp, const struct jitprof_options *options)
{
    (void)options;
    if (jp)
        *jp = NULL;
    return 0;
}

JITPROF_INLINE void jitprof_close(struct jitprof *jp)
{
    (void)jp;
}

JITPROF_INLINE int jitprof_enable(struct jitprof *jp, uint32_t outputs)
{
    (void)jp, (void)outputs;
    return 0;
}

JITPROF_INLINE int jitprof_disable(struct jitprof *jp, uint32_t outputs)
{
    (void)jp, (void)outputs;
    return 0;
}

JITPROF_INLINE uint32_t jitprof_outputs(struct jitprof *jp)
{
    (void)jp;
    return 0;
}

JITPROF_INLINE int jitprof_output_path(struct jitprof *jp, uint32_t output, char *path, size_t size)
{
    (void)jp, (void)output, (void)path, (void)size;
    return JITPROF_ENOENT;
}

JITPROF_INLINE int jitprof_add_blocks(struct jitprof *jp, const struct jitprof_block *blocks,
                                      size_t count)
{
    (void)jp, (void)blocks, (void)count;
    return 0;
}

JITPROF_INLINE int jitprof_add(struct jitprof *jp, const void *start, size_t size, const char *name)
{
    (void)jp, (void)start, (void)size, (void)name;
    return 0;
}

JITPROF_INLINE int jitprof_add_guest(struct jitprof *jp, const void *start, size_t size,
                                     uint64_t guest_pc)
{
    (void)jp, (void)start, (void)size, (void)guest_pc;
    return 0;
}

JITPROF_INLINE int jitprof_add_keyed(struct jitprof *jp, const void *start, size_t size,
                                     const char *label, uint64_t key)
{
    (void)jp, (void)start, (void)size, (void)label, (void)key;
    return 0;
}

JITPROF_INLINE int jitprof_move(struct jitprof *jp, const void *from, const void *to)
{
    (void)jp, (void)from, (void)to;
    return 0;
}

JITPROF_INLINE int jitprof_remove(struct jitprof *jp, const void *start, size_t size)
{
    (void)jp, (void)start, (void)size;
    return 0;
}

JITPROF_INLINE int jitprof_set_frames(struct jitprof *jp, const void *start, size_t size,
                                      const struct jitprof_frame_rule *rules, size_t count)
{
    (void)jp, (void)start, (void)size, (void)rules, (void)count;
    return 0;
}

JITPROF_INLINE int jitprof_set_anchor(struct jitprof *jp, const struct jitprof_anchor *anchor)
{
    (void)jp, (void)anchor;
    return 0;
}

JITPROF_INLINE int jitprof_set_guest_stack(struct jitprof *jp,
                                           const struct jitprof_guest_stack *stack,
                                           const char *module)
{
    (void)jp, (void)stack, (void)module;
    return 0;
}

JITPROF_INLINE int jitprof_add_guest_symbol(struct jitprof *jp, const char *module,
                                            uint64_t address, uint64_t size, const char *name)
{
    (void)jp, (void)module, (void)address, (void)size, (void)name;
    return 0;
}

JITPROF_INLINE int jitprof_add_guest_symbols(struct jitprof *jp, const char *module,
                                             const struct jitprof_guest_symbol *symbols,
                                             size_t count)
{
    (void)jp, (void)module, (void)symbols, (void)count;
    return 0;
}

JITPROF_INLINE int jitprof_add_guest_file(struct jitprof *jp, const char *module, const char *path,
                                          uint64_t base, uint64_t mask)
{
    (void)jp, (void)module, (void)path, (void)base, (void)mask;
    return 0;
}

JITPROF_INLINE int jitprof_mark_frame(struct jitprof *jp)
{
    (void)jp;
    return 0;
}

JITPROF_INLINE uint64_t jitprof_compile_begin(struct jitprof *jp)
{
    (void)jp;
    return 0;
}

JITPROF_INLINE int jitprof_compile_end(struct jitprof *jp, uint64_t begin, uint64_t guest_pc)
{
    (void)jp, (void)begin, (void)guest_pc;
    return 0;
}

JITPROF_INLINE int jitprof_mark_invalidate(struct jitprof *jp, uint64_t guest_pc,
                                           uint64_t guest_size, const char *reason)
{
    (void)jp, (void)guest_pc, (void)guest_size, (void)reason;
    return 0;
}

JITPROF_INLINE int jitprof_mark_flush(struct jitprof *jp, const char *reason)
{
    (void)jp, (void)reason;
    return 0;
}

#endif
