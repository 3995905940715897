/* Reads a perf map, finished or still growing: lines of "START SIZE name", in hexadecimal. */
#ifndef JP_IMPORT_PERFMAP_H
#define JP_IMPORT_PERFMAP_H

#include "base/stream.h"
#include "import/arrival.h"

/* Longer lines are cut, and their rest counts as a bad line. */
#define JP_PERFMAP_LINE_LIMIT JP_MIB

/* Set the first three; the rest starts as {0}. */
struct jp_perfmap {
    struct jp_stream stream;
    const char *name; /* borrowed; for notes */
    uint32_t pid;
    uint64_t bad_lines;
};

/* Emits a CODE event for each whole line that follows those already read. With `is_final`, also for
 * a last line without its newline, and a NOTE if any line was not understood. */
void jp_perfmap_read(struct jp_perfmap *map, struct jp_arrival arrival, bool is_final,
                     struct jp_sink *sink);

struct jp_perfmap_line {
    uint64_t offset;
    struct jp_span text; /* without its newline; valid until the next line is looked for */
    char end;            /* a newline; a CR that stands alone; or NUL if it has none */
    bool has_mark;       /* a byte order mark came before `text` */
    /* White space and NULs before it or, after the last line, before the end of the file. */
    struct jp_perfmap_filler {
        uint64_t size, newlines, nuls;
        bool touches_line; /* there is no newline between */
    } filler;
};

/* Steps past the next line, on the same terms. False if there is none. */
bool jp_perfmap_next(struct jp_stream *stream, bool is_final, struct jp_perfmap_line *line);

/* Whether a file that starts with `head` is a perf map, by any of its first lines. */
bool jp_is_perfmap(struct jp_span head);

/* Sets the code's start, size and name from one line without its newline. False if it is none. */
bool jp_perfmap_parse(struct jp_span line, struct jp_code *code);

#endif
