/* When the code in a file without usable times came to be. */
#ifndef JP_IMPORT_ARRIVAL_H
#define JP_IMPORT_ARRIVAL_H

#include "events/event.h"

struct jp_arrival {
    uint64_t earliest, latest;
};

/* For a file that is read after the run. */
#define JP_ARRIVAL_UNKNOWN ((struct jp_arrival){0, UINT64_MAX})

static inline void jp_stamp(struct jp_event *event, struct jp_arrival arrival)
{
    event->time = arrival.latest;
    event->code.source = JP_SOURCE_PERFMAP;
    event->code.lateness = arrival.latest - JP_MIN(arrival.earliest, arrival.latest);
}

#endif
