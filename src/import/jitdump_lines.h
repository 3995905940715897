/* A jitdump's line tables, with the faults of real writers undone. Start from {0}. */
#ifndef JP_IMPORT_JITDUMP_LINES_H
#define JP_IMPORT_JITDUMP_LINES_H

#include "base/strings.h"
#include "events/event.h"
#include "events/tables.h"

/* What was wrong with a table. */
enum {
    JP_LINES_SHIFTED = 1,
    JP_LINES_GARBLED = 2, /* file names are not text */
    JP_LINES_DITTO = 4,   /* a file name stands for the one before it */
    JP_LINES_DESCENDING = 8,
    JP_LINES_OUTSIDE = 16,  /* addresses are not in the code */
    JP_LINES_CUT = 32,      /* there are fewer entries than the count says */
    JP_LINES_OPEN_END = 64, /* no entry marks the end of the code */
};

struct jp_jitdump_lines_reader {
    uint32_t faults; /* of the last table that was converted */
    bool is_v8;
    bool is_shifted; /* the writer adds 0x40 to every address, as old versions of perf needed */
    struct jp_strings scripts;
    struct jp_table scripts_by_tail;
    struct jp_buffer table;
};

/* Call it for every block of V8's, whose names are the only sound record of its file names. */
void jp_jitdump_lines_learn(struct jp_jitdump_lines_reader *reader, const struct jp_code *code);

/* The start of the code that the body of a record is about. */
static inline uint64_t jp_jitdump_lines_address(struct jp_cursor body)
{
    return jp_read_u64(&body);
}

/* The table for a block, from the body of its record; valid until the next call. Empty if the
 * entries make no sense. */
struct jp_span jp_jitdump_lines_convert(struct jp_jitdump_lines_reader *reader,
                                        struct jp_cursor body, const struct jp_code *code);

void jp_jitdump_lines_free(struct jp_jitdump_lines_reader *reader);

#endif
