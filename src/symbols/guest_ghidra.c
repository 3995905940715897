/* CSV that Ghidra exports from its Functions and Symbol Table windows, also after a spreadsheet
 * has saved it again. Users pick and order the columns, so the heading row decides. */
#include "symbols/guest_formats.h"

enum column {
    NAME,
    LOCATION,
    SIZE,
    TYPE,
    NAMESPACE,
    COLUMNS
};

static const struct {
    const char *heading;
    enum column column;
} headings[] = {
    {"Name", NAME},          {"Label", NAME}, {"Location", LOCATION},   {"Address", LOCATION},
    {"Function Size", SIZE}, {"Size", SIZE},  {"Namespace", NAMESPACE}, {"Type", TYPE},
};

struct layout {
    char separator;
    size_t position[COLUMNS]; /* from 1; 0 if the file lacks the column */
};

/* A field without its quotes, but still with its escapes. */
static struct jp_span take_field(struct jp_span *rest, char separator)
{
    while (jp_take_prefix(rest, " "))
        continue;
    bool quoted = jp_take_prefix(rest, "\"");
    size_t size = 0;
    for (char end = (char)(quoted ? '"' : separator); size < rest->size; size++) {
        char c = rest->data[size];
        if (c != end && c != '\\')
            continue;
        if (c == '\\' || (quoted && jp_span_starts(jp_span_after(*rest, size), "\"\"")))
            size++;
        else
            break;
    }
    struct jp_span field = jp_span_head(*rest, size);
    *rest = jp_span_after(*rest, size + 1);
    if (quoted)
        jp_take_until(rest, separator);
    return jp_span_trim(field);
}

static bool parse_heading(struct jp_span line, struct layout *layout)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        *layout = (struct layout){.separator = *separator};
        struct jp_span rest = memchr(line.data, *separator, line.size) ? line : (struct jp_span){0};
        for (size_t position = 1; rest.size; position++) {
            struct jp_span field = take_field(&rest, *separator);
            for (size_t i = 0; i < JP_LENGTH(headings); i++) {
                if (jp_guest_is(field, headings[i].heading) &&
                    !layout->position[headings[i].column])
                    layout->position[headings[i].column] = position;
            }
        }
        if (layout->position[NAME] && layout->position[LOCATION])
            return true;
    }
    return false;
}

static void put_unescaped(struct jp_buffer *out, struct jp_span field)
{
    for (size_t i = 0; i < field.size; i++) {
        bool escape = i + 1 < field.size && (field.data[i] == '\\' || field.data[i] == '"') &&
                      (field.data[i + 1] == ',' || field.data[i + 1] == '"');
        i += escape;
        jp_put_bytes(out, &field.data[i], 1);
    }
}

static struct jp_span full_name(struct jp_guest_symbols *symbols, const struct jp_span *fields)
{
    struct jp_span name = fields[NAME];
    bool scoped = fields[NAMESPACE].size && !jp_guest_is(fields[NAMESPACE], "Global");
    if (!scoped && !memchr(name.data, '\\', name.size) && !memchr(name.data, '"', name.size))
        return name;
    struct jp_buffer whole = {0};
    if (scoped) {
        put_unescaped(&whole, fields[NAMESPACE]);
        jp_put_text(&whole, "::");
    }
    put_unescaped(&whole, name);
    jp_must(!whole.failed);
    name = jp_guest_table_keep(symbols, jp_buffer_span(&whole));
    jp_buffer_free(&whole);
    return name;
}

/* "80001000", "ram:80001000", or "overlay::80001000", which is a bank of its own. */
static bool parse_location(struct jp_guest_symbols *symbols, struct jp_span location,
                           struct jp_guest_entry *entry)
{
    const char *colon = location.size ? memrchr(location.data, ':', location.size) : NULL;
    struct jp_span space = jp_span_head(location, colon ? (size_t)(colon - location.data) + 1 : 0);
    if (jp_span_ends(space, "::"))
        entry->bank = jp_guest_table_id(symbols, space);
    location = jp_span_after(location, space.size);
    return jp_take_hex(&location, &entry->start) && !location.size;
}

/* Decimal, in which a spreadsheet may have grouped the digits or added a fraction of 0. */
static bool parse_size(struct jp_span field, uint64_t *size)
{
    if (jp_guest_starts(field, "0x"))
        return jp_take_hex(&field, size) && !field.size;
    if (field.size && !jp_take_decimal(&field, size))
        return false;
    while (field.size) {
        struct jp_span digits = jp_span_after(field, 1);
        uint64_t group;
        if (!strchr(",.' ", field.data[0]) || !jp_take_decimal(&digits, &group))
            return false;
        bool thousands = field.size - digits.size == 4;
        if (!thousands)
            return group == 0 && !digits.size;
        *size = *size * 1000 + group;
        field = digits;
    }
    return true;
}

static void read_row(struct jp_guest_text *text, const struct jp_span *fields)
{
    struct jp_guest_entry entry = {0};
    struct jp_span type = fields[TYPE];
    if ((!fields[NAME].size && !fields[LOCATION].size) ||
        jp_guest_starts(fields[LOCATION], "External") || jp_guest_is(fields[LOCATION], "Location"))
        return;
    if (type.size && !jp_guest_ends(type, "Function")) {
        entry.rank = JP_RANK_DATA;
        if (jp_guest_starts(type, "Data") &&
            parse_location(text->symbols, fields[LOCATION], &entry))
            jp_guest_table_add(text->symbols, entry);
        return;
    }
    if (fields[LOCATION].size && memchr(fields[LOCATION].data, '+', fields[LOCATION].size)) {
        text->refusal = "a spreadsheet has turned a hex address into a number such as 8.00E+04; "
                        "export the file from Ghidra again";
    } else if (fields[NAME].size && parse_location(text->symbols, fields[LOCATION], &entry) &&
               parse_size(fields[SIZE], &entry.size)) {
        entry.name = full_name(text->symbols, fields);
        entry.rank = jp_span_starts(entry.name, "FUN_") ? JP_RANK_STAND_IN : JP_RANK_GLOBAL;
        jp_guest_table_add(text->symbols, entry);
    } else {
        jp_guest_reject_line(text);
    }
}

static void read_csv(struct jp_guest_text *text)
{
    struct layout layout = {0};
    struct jp_span line;
    while (jp_guest_next_line(text, &line) && !parse_heading(line, &layout))
        continue;
    text->past_title = true;
    size_t last = 0;
    for (size_t column = 0; column < COLUMNS; column++)
        last = JP_MAX(last, layout.position[column]);
    while (!text->refusal && jp_guest_next_line(text, &line)) {
        struct jp_span fields[COLUMNS] = {0};
        for (size_t position = 1; position <= last; position++) {
            struct jp_span field = take_field(&line, layout.separator);
            for (size_t column = 0; column < COLUMNS; column++) {
                if (layout.position[column] == position)
                    fields[column] = field;
            }
        }
        read_row(text, fields);
    }
}

static enum jp_guest_claim claim(struct jp_span line)
{
    struct layout layout;
    return parse_heading(line, &layout) ? JP_CLAIM_HEADING : JP_CLAIM_NONE;
}

const struct jp_guest_format jp_guest_ghidra_csv = {.claim = claim, .read = read_csv};
