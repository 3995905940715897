/* A jitdump's line tables, with the faults of real writers undone. Start from {0}. */
#ifndef JP_IMPORT_JITDUMP_LINES_H
#define JP_IMPORT_JITDUMP_LINES_H

#include "base/strings.h"
#include "events/event.h"
#include "events/tables.h"

struct jp_jitdump_lines_reader {
    bool is_v8;
    bool is_shifted; /* the writer adds 0x40 to every address, as old versions of perf needed */
    struct jp_strings scripts;
    struct jp_table scripts_by_tail;
    struct jp_buffer table;
};

/* Call it for every block of V8's, whose names are the only sound record of its file names. */
void jp_jitdump_lines_learn(struct jp_jitdump_lines_reader *reader, const struct jp_code *code);

/* The table for a block, from the body of its record; valid until the next call. Empty if the
 * entries make no sense. */
struct jp_span jp_jitdump_lines_convert(struct jp_jitdump_lines_reader *reader,
                                        struct jp_cursor body, const struct jp_code *code);

void jp_jitdump_lines_free(struct jp_jitdump_lines_reader *reader);

#endif
