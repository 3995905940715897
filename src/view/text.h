/* Makes users' text safe to show: names come from files and programs, and may hold any byte. */
#ifndef JP_VIEW_TEXT_H
#define JP_VIEW_TEXT_H

#include "base/buffer.h"

#include <stdio.h>

/* Appends valid UTF-8, with U+FFFD in place of each byte that is not. */
void jp_put_utf8(struct jp_buffer *out, struct jp_span text);

/* Appends one line that does nothing to a terminal: controls, direction marks and bad bytes
 * appear as \xNN. */
void jp_put_printable(struct jp_buffer *out, struct jp_span text);
void jp_print_text(FILE *out, struct jp_span text);

/* Writes "jitprof: " and one printable line to standard error. */
void jp_say(const char *format, ...) JP_PRINTF(1, 2);

enum jp_style {
    JP_STYLE_PLAIN,
    JP_STYLE_BOLD,
    JP_STYLE_DIM,
    JP_STYLE_RED,
    JP_STYLE_GREEN,
    JP_STYLE_YELLOW,
    JP_STYLE_BLUE,
    JP_STYLE_MAGENTA,
    JP_STYLE_CYAN,
};

/* Whether `out` is a terminal that wants colour (see NO_COLOR). */
bool jp_wants_colour(FILE *out);

/* The escape code that switches to a style, or "" without colour. */
const char *jp_style_code(bool colour, enum jp_style style);

/* Short text by value, so that a call can be a printf argument: jp_grouped(n).text */
struct jp_label {
    char text[32];
};

struct jp_label jp_grouped(uint64_t number);               /* 1,234,567 */
struct jp_label jp_percent(uint64_t part, uint64_t whole); /* 12.3% */
struct jp_label jp_duration(uint64_t nanoseconds);         /* 1.25 s, 16.7 ms */

#endif
