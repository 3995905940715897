/* Profiles in the formats of other tools. Each function appends a whole file to `out`. Names are
 * escaped as for a terminal, since that is where several of those tools print them. */
#ifndef JP_VIEW_EXPORT_H
#define JP_VIEW_EXPORT_H

#include "base/buffer.h"
#include "import/input.h"
#include "profile/profile.h"

/* One line for each stack of functions, with its count of the first counter's samples. */
void jp_export_folded(const struct jp_profile *profile, struct jp_buffer *out);

/* Gzipped protobuf, with every counter. Readers show the first by default. */
void jp_export_pprof(const struct jp_profile *profile, struct jp_buffer *out);

/* Gecko JSON with the first counter's samples. Fails if it would be too large for a browser. */
int jp_export_firefox(const struct jp_profile *profile, struct jp_buffer *out,
                      struct jp_error *error);

struct jp_map_request {
    uint32_t pid;  /* 0: the process with the most samples in generated code */
    uint64_t time; /* since the run began; UINT64_MAX: its end, before any teardown */
};

struct jp_map_outcome {
    uint32_t pid;
    size_t lines;
    size_t ambiguous; /* lines that are named "[ambiguous]" */
    size_t late;      /* lines of the runtime's own map that arrived after the time */
};

/* The generated code of one process at one time, sampled or not, without overlaps. `profile` holds
 * just this input. */
int jp_export_perfmap(const struct jp_profile *profile, struct jp_input *input,
                      struct jp_map_request request, struct jp_buffer *out,
                      struct jp_map_outcome *outcome, struct jp_error *error);

#endif
