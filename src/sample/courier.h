/* How the library that `jitprof record` preloads reaches it, where perf_event_open is refused.
 *
 * Each process runs the signal engine on itself, and sends the events as parcels (sample/parcel.h)
 * to a socket in the handover folder (events/handover.h). The first is its FORK or EXEC. Samples
 * travel unwalked, since only the recorder knows what every JIT in the process has announced. */
#ifndef JP_SAMPLE_COURIER_H
#define JP_SAMPLE_COURIER_H

#include <stdbool.h>

#define JP_COURIER_VARIABLE "JITPROF_PRELOAD" /* "PERIOD STACK-SIZE", in decimal */

/* Connects to the socket or, with `listens`, creates it. Returns a high, close-on-exec descriptor,
 * or -1 with errno set. */
int jp_courier_socket(const char *folder, bool listens);

#endif
