/* The text of source lines, from the files that a profile names. Start from {0}. */
#ifndef JP_VIEW_SOURCES_H
#define JP_VIEW_SOURCES_H

#include "base/array.h"
#include "base/strings.h"

struct jp_sources {
    const char *folder;   /* where to look first, by ever shorter ends of a path; or NULL */
    uint64_t recorded_at; /* nanoseconds since 1970; 0 if unknown */
    struct jp_strings paths;
    JP_ARRAY(struct jp_source_file) files; /* by id of the path, less one */
    JP_ARRAY(struct jp_span) changed; /* paths that were read, and are newer than the profile */
};

/* The line without its indentation, until jp_sources_free; empty if it cannot be read. */
struct jp_span jp_source_line(struct jp_sources *sources, struct jp_span path, uint32_t line);

void jp_sources_free(struct jp_sources *sources);

#endif
