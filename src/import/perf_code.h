/* The generated code behind a perf.data file, which lies in other files: the jitdumps and perf maps
 * of its processes. Each is looked for beside perf.data, and then where it was when recorded. */
#ifndef JP_IMPORT_PERF_CODE_H
#define JP_IMPORT_PERF_CODE_H

#include "import/perf_binaries.h"
#include "import/perf_timeline.h"

struct jp_perf_code;

/* Both are borrowed. */
struct jp_perf_code *jp_perf_code_new(const struct jp_perf_timeline *timeline,
                                      struct jp_perf_binaries *binaries);

/* Takes the events of the timeline's survey. Then call jp_perf_code_open. */
struct jp_sink *jp_perf_code_surveyor(struct jp_perf_code *code);
void jp_perf_code_open(struct jp_perf_code *code);

/* Emits all CODE and MOVE events, and a NOTE for each file that is missing or faulty. */
void jp_perf_code_read(struct jp_perf_code *code, struct jp_sink *sink);

/* For a stack walker: emits, call by call, what the jitdumps have up to `time`, NOTEs included. */
void jp_perf_code_advance(struct jp_perf_code *code, uint64_t time, struct jp_sink *sink);
void jp_perf_code_rewind(struct jp_perf_code *code);

void jp_perf_code_free(struct jp_perf_code *code);

#endif
