/* The perf_event_open system call, and what its errors mean. */
#ifndef JP_SAMPLE_PERF_OPEN_H
#define JP_SAMPLE_PERF_OPEN_H

#include "base/error.h"

#include <linux/perf_event.h>

/* A high, close-on-exec descriptor, or -1 with errno set. */
int jp_perf_open(struct perf_event_attr *attributes, uint32_t tid, int cpu);
int jp_perf_open_in_group(struct perf_event_attr *attributes, uint32_t tid, int cpu, int leader);

/* Whether this process may not even count its own time. */
bool jp_perf_is_refused(void);

/* Fails with the true cause of errno `number`, from opening `counter` on process `pid`. */
int jp_perf_explain(int number, const char *counter, uint32_t pid, struct jp_error *error);

#endif
