/* How the library hands its events to the `jitprof record` that launched its process.
 *
 * The recorder names a private folder in JITPROF_RECORDER. Each copy of the library, in each
 * process, writes a recording there called PID-ANYTHING.jitprof, where PID is what getpid() gives.
 * The recorder follows those files while they grow, and removes them. */
#ifndef JP_EVENTS_HANDOVER_H
#define JP_EVENTS_HANDOVER_H

#define JP_HANDOVER_VARIABLE "JITPROF_RECORDER"
#define JP_RECORDING_SUFFIX ".jitprof"

#endif
