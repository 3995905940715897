/* Real PAPI, for one event of the calling thread. Failures end the program. */
#ifndef JP_TESTS_PAPI_H
#define JP_TESTS_PAPI_H

#include <jitprof/histogram.h>

/* NULL, or why PAPI cannot be used here. */
const char *papi_load(void);

/* Starts PAPI_sprofil with the event's regions, width and mode, and returns the event set. */
int papi_start(const struct jitprof_histogram_event *event);
void papi_stop(int set);

#endif
