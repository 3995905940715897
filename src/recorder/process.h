/* Whether a process runs, and its ids as it sees them and as we do. */
#ifndef JP_RECORDER_PROCESS_H
#define JP_RECORDER_PROCESS_H

#include "base/util.h"

bool jp_is_running(uint32_t pid);

/* The process of a thread; `tid` itself if there is none. */
uint32_t jp_process_of(uint32_t tid);

/* What gettid() gives in the thread; 0 if it has ended. For a process, pass its pid. */
uint32_t jp_inner_tid(uint32_t tid);

/* The reverse, among the threads of a process; its pid if there is no such thread any more. */
uint32_t jp_outer_tid(uint32_t pid, uint32_t inner_tid);

#endif
