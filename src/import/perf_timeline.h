/* Puts the records of a perf.data file in order of time.
 *
 * perf writes each CPU's buffer in turn, and `perf inject` drops the marks that say when records
 * may be released. So a survey first notes, for each batch of records, the earliest time from there
 * on. A replay then holds back only what something later in the file precedes. */
#ifndef JP_IMPORT_PERF_TIMELINE_H
#define JP_IMPORT_PERF_TIMELINE_H

#include "import/perf_part.h"

/* Set the first; the rest starts as {0}. */
struct jp_perf_timeline {
    struct jp_perf_header *header;
    JP_ARRAY(struct jp_perf_lane) lanes;
    uint64_t first_time, last_time; /* both 0 if records have no times */
    uint64_t lost[JP_LOSS_KINDS];
    bool is_damaged;
};

/* Adds a file, whose records lie between the two offsets. Takes over `fd` and `path`. */
void jp_perf_timeline_add(struct jp_perf_timeline *timeline, int fd, char *path, uint64_t start,
                          uint64_t end);

/* Reads everything once. It completes the header, counts each event's samples, and emits the
 * process events in no particular order. */
void jp_perf_timeline_survey(struct jp_perf_timeline *timeline, struct jp_sink *sink);

/* Emits the process events and the samples in order of time, and then a NOTE for any damage. */
void jp_perf_timeline_replay(struct jp_perf_timeline *timeline, struct jp_sink *sink);

void jp_perf_timeline_free(struct jp_perf_timeline *timeline);

#endif
