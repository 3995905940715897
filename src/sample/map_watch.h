/* Finds new executable mappings by reading /proc again and again, where the kernel does not report
 * them. Start from {0}. */
#ifndef JP_SAMPLE_MAP_WATCH_H
#define JP_SAMPLE_MAP_WATCH_H

#include "base/buffer.h"
#include "base/ranges.h"
#include "events/event.h"

struct jp_map_watch {
    struct jp_ranges known; /* each value is a hash of what the range shows */
    uint64_t last_time, last_cost;
    struct jp_buffer text;
};

/* Emits a MAP at `time` for each mapping that is new. With a `rest`, it does nothing unless that
 * many times the cost of the last reading has passed since. */
void jp_map_watch_update(struct jp_map_watch *watch, uint32_t pid, uint64_t time, uint32_t rest,
                         struct jp_sink *sink);

void jp_map_watch_free(struct jp_map_watch *watch);

#endif
