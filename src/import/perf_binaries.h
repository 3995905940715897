/* Finds the binaries that a perf.data file speaks of, which may have changed since, or may be those
 * of another machine. A file is used only where something shows that it is the recorded one. */
#ifndef JP_IMPORT_PERF_BINARIES_H
#define JP_IMPORT_PERF_BINARIES_H

#include "import/perf_header.h"
#include "walk/binaries.h"

/* Set the first three; the rest starts as {0}. */
struct jp_perf_binaries {
    struct jp_perf_header *header;
    const char *folder; /* that of perf.data; borrowed */
    uint64_t end_time;  /* the time of day by which the recording had ended */
    struct jp_binaries held;
};

/* Gives the mapping its build id and, if that was found, its `binary`. */
void jp_perf_binaries_identify(struct jp_perf_binaries *binaries, struct jp_map *map);

/* Opens a file that `perf inject` made at `path`: there, beside perf.data, or in perf's cache. -1
 * if there is none. */
int jp_perf_binaries_open_injected(const struct jp_perf_binaries *binaries, struct jp_span path);

#endif
