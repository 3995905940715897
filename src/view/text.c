#include "view/text.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/progress.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

void jp_put_utf8(struct jp_buffer *out, struct jp_span text)
{
    while (text.size) {
        size_t size = jp_utf8_size(text);
        jp_put_span(out, size ? jp_span_head(text, size) : jp_span_of("\xef\xbf\xbd"));
        text = jp_span_after(text, JP_MAX(size, 1));
    }
    jp_must(!out->failed);
}

static bool is_printable(struct jp_span character)
{
    const uint8_t *bytes = (const uint8_t *)character.data;
    switch (character.size) {
    case 1:
        return bytes[0] >= 0x20 && bytes[0] != 0x7f;
    case 2: /* U+0080 to U+009F are controls too */
        return bytes[0] != 0xc2 || bytes[1] >= 0xa0;
    case 3: /* U+2028 to U+202E and U+2066 to U+2069 break or reorder the line */
        return bytes[0] != 0xe2 || !((bytes[1] == 0x80 && bytes[2] >= 0xa8 && bytes[2] <= 0xae) ||
                                     (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));
    default:
        return character.size == 4;
    }
}

void jp_put_printable(struct jp_buffer *out, struct jp_span text)
{
    while (text.size) {
        struct jp_span character = jp_span_head(text, jp_utf8_size(text));
        if (is_printable(character)) {
            jp_put_span(out, character);
            text = jp_span_after(text, character.size);
        } else {
            jp_put_format(out, "\\x%02x", (uint8_t)text.data[0]);
            text = jp_span_after(text, 1);
        }
    }
    jp_must(!out->failed);
}

void jp_print_text(FILE *out, struct jp_span text)
{
    struct jp_buffer safe = {0};
    jp_put_printable(&safe, text);
    fputs(jp_buffer_text(&safe), out);
    jp_buffer_free(&safe);
}

void jp_say(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    jp_must(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    struct jp_buffer line = {0};
    jp_put_printable(&line, jp_span_of(text));
    jp_progress_end();
    fprintf(stderr, "jitprof: %s\n", jp_buffer_text(&line));
    jp_buffer_free(&line);
    free(text);
}

bool jp_wants_colour(FILE *out)
{
    return isatty(fileno(out)) && !jp_span_of(getenv("NO_COLOR")).size &&
           !jp_span_is(jp_span_of(getenv("TERM")), "dumb");
}

const char *jp_style_code(bool colour, enum jp_style style)
{
    static const char *const codes[] = {"\033[0m",  "\033[1m",  "\033[2m",  "\033[31m", "\033[32m",
                                        "\033[33m", "\033[34m", "\033[35m", "\033[36m"};
    return colour ? codes[style] : "";
}

struct jp_label jp_grouped(uint64_t number)
{
    char digits[21];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct jp_label label = {{0}};
    for (int from = 0, to = 0; from < count; from++) {
        if (from && (count - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

struct jp_label jp_percent(uint64_t part, uint64_t whole)
{
    struct jp_label label;
    snprintf(label.text, sizeof label.text, "%.1f%%",
             whole ? 100 * (double)part / (double)whole : 0);
    return label;
}

struct jp_label jp_duration(uint64_t nanoseconds)
{
    struct jp_label label;
    double seconds = jp_seconds(nanoseconds);
    if (seconds >= 1)
        snprintf(label.text, sizeof label.text, "%.2f s", seconds);
    else
        snprintf(label.text, sizeof label.text, "%.*f ms", seconds < 0.01 ? 2 : 1, seconds * 1000);
    return label;
}
