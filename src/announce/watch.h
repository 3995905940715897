/* Lets any number of watchers follow which block is where, without a recording. A forked child
 * starts with none. Both calls are thread-safe, and are made without the lock. */
#ifndef JP_ANNOUNCE_WATCH_H
#define JP_ANNOUNCE_WATCH_H

#include "events/event.h"

struct jp_watcher {
    /* Receives a CODE event for each live block, and then each new CODE, MOVE and REMOVE. It is
     * called under the library's lock, and must not read a block's bytes. */
    struct jp_sink *sink;
    struct jp_watcher *next;
};

void jp_watch_add(struct jp_watcher *watcher);

/* The sink is not called after this. */
void jp_watch_remove(struct jp_watcher *watcher);

#endif
