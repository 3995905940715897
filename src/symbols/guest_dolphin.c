/* Dolphin's maps and the CodeWarrior link maps that they imitate:
 *
 *     .text section layout
 *     START SIZE ADDRESS [FILE-OFFSET] [ALIGNMENT] NAME [tab OBJECT]
 *     ADDRESS NAME
 *
 * CodeWarrior's START counts from the section, so only ADDRESS is of use. */
#include "symbols/guest_formats.h"

#define LAYOUT " section layout"

/* The section that the line opens, or an empty span. Old Dolphin writes the name alone. */
static struct jp_span section_opened_by(struct jp_span line)
{
    line = jp_span_trim(line);
    if (jp_guest_ends(line, LAYOUT))
        return jp_take_word(&line);
    bool alone = line.size && line.data[0] == '.' && !memchr(line.data, ' ', line.size);
    return alone ? line : (struct jp_span){0};
}

/* Consumes a number only if a name follows, since a name such as "add" is a number too. */
static void skip_number(struct jp_span *rest, size_t least_digits, bool decimal)
{
    struct jp_span after = *rest;
    struct jp_span word = jp_take_word(&after);
    uint64_t value;
    if (word.size < least_digits || !after.size || after.data[0] == '\t' ||
        jp_span_starts(after, " \t") || jp_guest_starts(after, " (entry of"))
        return;
    if ((decimal ? jp_take_decimal(&word, &value) : jp_take_hex(&word, &value)) && !word.size) {
        jp_take_blanks(&after);
        *rest = after;
    }
}

static bool parse_columns(struct jp_span line, struct jp_guest_entry *entry)
{
    uint64_t offset;
    if (!jp_guest_take_hex(&line, 8, &offset) || !jp_guest_take_hex(&line, 1, &entry->size) ||
        !jp_guest_take_hex(&line, 8, &entry->start))
        return false;
    skip_number(&line, 8, false);
    skip_number(&line, 1, true);
    entry->name = jp_span_trim(jp_take_until(&line, '\t'));
    return true;
}

static bool parse_pair(struct jp_span line, struct jp_guest_entry *entry)
{
    entry->size = 0;
    if (!jp_guest_take_hex(&line, 8, &entry->start) || !line.size)
        return false;
    entry->name = jp_span_trim(jp_take_until(&line, '\t'));
    uint64_t size; /* of a longer row that was cut short */
    struct jp_span name = entry->name;
    return !jp_guest_take_hex(&name, 6, &size);
}

static bool is_decoration(struct jp_span line)
{
    line = jp_span_trim(line);
    return jp_guest_starts(line, "UNUSED") || jp_guest_starts(line, "Starting") ||
           jp_guest_starts(line, "address") || jp_span_starts(line, "---") ||
           jp_span_starts(line, ">>>") || jp_span_starts(line, "#") || jp_span_starts(line, "//");
}

static void add_row(struct jp_guest_text *text, struct jp_guest_entry entry)
{
    /* A row that is named after its section spans a whole object file. */
    if (jp_guest_starts(entry.name, "*fill*") ||
        (jp_span_starts(entry.name, ".") && jp_guest_is_code_section(entry.name)))
        return;
    const char *remark = entry.size || !entry.name.size
                             ? NULL
                             : memmem(entry.name.data, entry.name.size, " (entry of ", 11);
    if (remark)
        entry.name.size = (size_t)(remark - entry.name.data);
    if (jp_span_starts(entry.name, "zz_"))
        entry.rank = JP_RANK_STAND_IN;
    jp_guest_table_add(text->symbols, entry);
}

static void read_map(struct jp_guest_text *text)
{
    bool in_code = true;
    uint32_t bank = 0;
    for (struct jp_span line; jp_guest_next_line(text, &line);) {
        struct jp_guest_entry entry = {.bank = bank};
        if (parse_columns(line, &entry) || parse_pair(line, &entry)) {
            if (in_code)
                add_row(text, entry);
            continue;
        }
        struct jp_span section = section_opened_by(line);
        if (section.size) {
            in_code = jp_guest_is_code_section(section);
            bank++;
        } else if (jp_guest_starts(jp_span_trim(line), "Memory map:")) {
            return;
        } else if (in_code && !is_decoration(line)) {
            jp_guest_reject_line(text);
        }
    }
}

static enum jp_guest_claim claim(struct jp_span line)
{
    struct jp_guest_entry entry;
    if (jp_guest_ends(line, LAYOUT))
        return JP_CLAIM_HEADING;
    return parse_columns(line, &entry) ? JP_CLAIM_ROW : JP_CLAIM_NONE;
}

const struct jp_guest_format jp_guest_dolphin_map = {.claim = claim, .read = read_map};
