/* What /proc says about a process: whether it runs, since when, and its ids as it sees them. */
#ifndef JP_RECORDER_PROCESS_H
#define JP_RECORDER_PROCESS_H

#include "base/buffer.h"

bool jp_is_running(uint32_t pid);

/* A time at or a little before its start; 0 if that is unknown. */
uint64_t jp_birth_of(uint32_t pid);

/* Appends the pids of its children, each with a space after it. */
void jp_put_children(uint32_t pid, struct jp_buffer *list);

/* The process of a thread; `tid` itself if there is none. */
uint32_t jp_process_of(uint32_t tid);

/* What gettid() gives in the thread; 0 if it has ended. For a process, pass its pid. */
uint32_t jp_inner_tid(uint32_t tid);

/* The reverse, among the threads of a process; its pid if there is no such thread any more. */
uint32_t jp_outer_tid(uint32_t pid, uint32_t inner_tid);

#endif
