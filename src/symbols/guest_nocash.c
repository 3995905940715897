/* The .sym files of no$gba, PCSX2, PPSSPP and armips, and those of Game Boy assemblers:
 *
 *     ADDRESS NAME[,SIZE]  ; comment
 *     ADDRESS .DIRECTIVE[:SIZE]
 *     BANK:ADDRESS NAME */
#include "symbols/guest_formats.h"

#define GAME_BOY_BANK 0x4000

static struct jp_span without_comment(struct jp_span line)
{
    return jp_span_trim(jp_take_until(&line, ';'));
}

static bool take_address(struct jp_span *line, struct jp_guest_entry *entry)
{
    if (jp_guest_take_hex(line, 8, &entry->start))
        return true;
    uint64_t bank;
    if (!jp_take_hex(line, &bank) || bank >= JP_NONE || !jp_take_prefix(line, ":"))
        return false;
    entry->bank = (uint32_t)bank + 1;
    if (!jp_guest_take_hex(line, 4, &entry->start))
        return false;
    entry->extent = JP_EXTENT_AT_MOST;
    entry->size = GAME_BOY_BANK - entry->start % GAME_BOY_BANK;
    return true;
}

static bool parse_row(struct jp_span line, struct jp_guest_entry *entry)
{
    if (!take_address(&line, entry) || !line.size)
        return false;
    entry->name = line;
    const char *comma = memrchr(line.data, ',', line.size);
    if (comma) {
        size_t name_size = (size_t)(comma - line.data);
        struct jp_span rest = jp_span_after(line, name_size + 1);
        uint64_t size;
        if (jp_guest_take_hex(&rest, 1, &size) && !rest.size) {
            entry->name = jp_span_trim(jp_span_head(line, name_size));
            entry->extent = JP_EXTENT_EXACT;
            entry->size = size == 1 ? 0 : size; /* PPSSPP's mark of a plain label */
        }
    }
    /* A second number belongs to some other format, such as a perf map. */
    uint64_t number;
    return !(jp_guest_take_hex(&line, 1, &number) && line.size && line.data[0] != ',');
}

/* Directives such as .byt:0010 and .pool mark data; .arm and .thumb say nothing of functions. */
static void add_row(struct jp_guest_text *text, struct jp_guest_entry entry)
{
    if (entry.start == 0 && jp_span_is(entry.name, "0"))
        return;
    if (jp_span_starts(entry.name, ".")) {
        if (!memchr(entry.name.data, ':', entry.name.size))
            return;
        entry.rank = JP_RANK_DATA;
    } else if (entry.bank && memchr(entry.name.data, '.', entry.name.size)) {
        return; /* "Function.loop" is a local label on the Game Boy */
    }
    jp_guest_table_add(text->symbols, entry);
}

static void read_sym(struct jp_guest_text *text)
{
    for (struct jp_span line; jp_guest_next_line(text, &line);) {
        struct jp_guest_entry entry = {0};
        line = without_comment(line);
        if (parse_row(line, &entry))
            add_row(text, entry);
        else if (line.size)
            jp_guest_reject_line(text);
    }
}

static enum jp_guest_claim claim(struct jp_span line)
{
    struct jp_guest_entry entry = {0};
    return parse_row(without_comment(line), &entry) ? JP_CLAIM_ROW : JP_CLAIM_NONE;
}

const struct jp_guest_format jp_guest_nocash_sym = {.claim = claim, .read = read_sym};
