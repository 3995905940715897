/* Lines and words of symbol files. */
#include "symbols/guest_formats.h"

/* DOS programs, and assemblers that imitate them, end a file with this byte. */
#define END_OF_FILE '\x1a'

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == END_OF_FILE;
}

static bool starts_with_address(struct jp_span line)
{
    uint64_t address;
    jp_take_blanks(&line);
    size_t size = line.size;
    return jp_take_hex(&line, &address) && size - line.size >= 6;
}

bool jp_guest_next_line(struct jp_guest_text *text, struct jp_span *line)
{
    while (text->rest.size) {
        *line = jp_take_until(&text->rest, text->line_end);
        text->line_number++;
        while (line->size && is_padding(line->data[line->size - 1]))
            line->size--;
        if (!line->size)
            continue;
        text->past_title =
            text->past_title || text->symbols->entries.count || starts_with_address(*line);
        return true;
    }
    return false;
}

void jp_guest_reject_line(struct jp_guest_text *text)
{
    if (text->past_title && text->rejected++ == 0)
        text->first_rejected = text->line_number;
}

bool jp_guest_take_hex(struct jp_span *rest, size_t digits, uint64_t *value)
{
    struct jp_span after = *rest;
    jp_take_blanks(&after);
    size_t before = after.size;
    if (!jp_take_hex(&after, value) || before - after.size < digits ||
        (after.size && after.data[0] != ' ' && after.data[0] != '\t'))
        return false;
    jp_take_blanks(&after);
    *rest = after;
    return true;
}

bool jp_guest_is_code_section(struct jp_span name)
{
    static const char *const code[] = {"text", "init", "fini", "plt",   "iplt",   "crt0",
                                       "itcm", "boot", "code", "iwram", "vectors"};
    if (jp_guest_starts(name, ".gnu.linkonce.t."))
        return true;
    jp_take_prefix(&name, ".");
    struct jp_span stem = jp_take_until(&name, '.');
    for (size_t i = 0; i < JP_LENGTH(code); i++) {
        if (jp_guest_is(stem, code[i]))
            return true;
    }
    return jp_guest_starts(stem, "text") || jp_guest_ends(stem, "text");
}
