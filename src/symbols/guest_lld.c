/* The map that lld writes for -Map. The indentation after ALIGN tells the kinds of line apart:
 *
 *     VMA LMA SIZE ALIGN OUTPUT-SECTION
 *     VMA LMA SIZE ALIGN         OBJECT:(INPUT-SECTION)
 *     VMA LMA SIZE ALIGN                 SYMBOL */
#include "symbols/guest_formats.h"

#define INDENT 8

static struct jp_span section_of(struct jp_span input)
{
    const char *open = memrchr(input.data, '(', input.size);
    struct jp_span name = jp_span_after(input, open ? (size_t)(open - input.data) + 1 : input.size);
    return jp_take_until(&name, ')');
}

static enum jp_guest_claim claim(struct jp_span line)
{
    bool heading = jp_guest_is(jp_take_word(&line), "VMA") &&
                   jp_guest_is(jp_take_word(&line), "LMA") && jp_guest_ends(line, "Symbol");
    return heading ? JP_CLAIM_HEADING : JP_CLAIM_NONE;
}

static void read_map(struct jp_guest_text *text)
{
    uint32_t bank = 0;
    uint64_t end = 0; /* of the current input section, if it holds code */
    for (struct jp_span line; jp_guest_next_line(text, &line);) {
        struct jp_guest_entry entry = {.bank = bank};
        uint64_t load_address;
        if (!jp_guest_take_hex(&line, 1, &entry.start) ||
            !jp_guest_take_hex(&line, 1, &load_address) ||
            !jp_guest_take_hex(&line, 1, &entry.size) || !jp_take_word(&line).size) {
            jp_guest_reject_line(text);
            continue;
        }
        entry.name = jp_span_trim(line);
        size_t depth = (line.size - entry.name.size) / INDENT;
        if (depth == 0) {
            bank++;
            end = 0;
        } else if (depth == 1) {
            bool code = jp_guest_is_code_section(section_of(entry.name));
            end = code ? jp_range_end(entry.start, entry.size) : 0;
        } else if (entry.start < end) {
            entry.extent = entry.size ? JP_EXTENT_EXACT : JP_EXTENT_AT_MOST;
            entry.size = entry.size ? entry.size : end - entry.start;
            jp_guest_table_add(text->symbols, entry);
        }
    }
}

const struct jp_guest_format jp_guest_lld_map = {.claim = claim, .read = read_map};
