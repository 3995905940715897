/* What the writers and readers of a perf map agree on. */
#ifndef JP_EVENTS_PERFMAP_H
#define JP_EVENTS_PERFMAP_H

/* For printf, with the uint32_t PID that the process knows itself by. */
#define JP_PERFMAP_NAME "perf-%u.map"

/* perf drops a line with a shorter name. */
#define JP_PERFMAP_SHORTEST_NAME 3

#endif
