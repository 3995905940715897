/* A write to a file that has reached the limit on sizes raises SIGXFSZ, which would end the host.
 * The limit can be set at any moment, and to ask for it costs a system call, so the signal is
 * caught instead. One that is not for a write of ours ends the process as it would have. */
#ifndef JP_ANNOUNCE_SIZE_SIGNAL_H
#define JP_ANNOUNCE_SIZE_SIGNAL_H

#include "announce/direct_write.h"
#include "announce/state.h"
#include "base/span.h"

struct jp_size_signal {
    bool harmless;   /* it was ignored or caught by us, when last seen */
    uint32_t writer; /* the thread that is writing, or 0 */
};

extern struct jp_size_signal jp_size_signal;

/* Catches the signal, unless the host has a use for it. */
void jp_size_signal_catch(void);
void jp_size_signal_release(void);

/* For jp_write_unsignalled. */
long jp_size_signal_write_blocked(int fd, struct jp_span bytes);
void jp_size_signal_discard(void);

/* One write, which gives a count or minus an errno. It takes two more system calls while the signal
 * is not harmless. */
JP_ALWAYS_INLINE long jp_write_unsignalled(int fd, struct jp_span bytes)
{
    if (JP_UNLIKELY(!jp_size_signal.harmless))
        return jp_size_signal_write_blocked(fd, bytes);
    __atomic_store_n(&jp_size_signal.writer, jp_state.tid, __ATOMIC_RELAXED);
    long written = jp_direct_write(fd, bytes.data, bytes.size);
    if (JP_UNLIKELY(written == -EFBIG))
        jp_size_signal_discard();
    __atomic_store_n(&jp_size_signal.writer, 0, __ATOMIC_RELAXED);
    return written;
}

#endif
