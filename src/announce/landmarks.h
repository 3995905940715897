/* Where each thread keeps its anchor and its guest call stack, kept for late outputs. */
#ifndef JP_ANNOUNCE_LANDMARKS_H
#define JP_ANNOUNCE_LANDMARKS_H

#include "events/event.h"

/* In place of the thread's last of that kind. False when out of memory. */
bool jp_landmarks_keep(uint32_t owner, uint32_t tid, struct jp_landmark place);

/* In a forked child, one thread is left, under a new number. */
void jp_landmarks_keep_thread(uint32_t old_tid, uint32_t new_tid);

/* Hands them all to a set of outputs, through `event`, which is stamped. */
void jp_landmarks_replay(uint32_t set, struct jp_event event);

/* Tells every output. */
void jp_landmarks_withdraw(uint32_t owner);

void jp_landmarks_clear(void);

#endif
