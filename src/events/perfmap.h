/* What the writers and readers of a perf map agree on. */
#ifndef JP_EVENTS_PERFMAP_H
#define JP_EVENTS_PERFMAP_H

/* perf drops a line with a shorter name. */
#define JP_PERFMAP_SHORTEST_NAME 3

#endif
