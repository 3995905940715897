/* The map that GNU ld and gold write for -Map. Indentation tells the kinds of line apart:
 *
 *     OUTPUT-SECTION  0xADDRESS 0xSIZE
 *      INPUT-SECTION  0xADDRESS 0xSIZE OBJECT
 *                     0xADDRESS        SYMBOL
 *
 * A long section name stands alone, with the rest on the next line. Symbols have no sizes. Code is
 * told by the input section, since overlays give their output sections any name. */
#include "symbols/guest_formats.h"

struct map {
    struct jp_guest_text *text;
    uint32_t bank;          /* counts the output sections */
    struct jp_span pending; /* an input section whose numbers are on the next line */
    bool output_is_code;
    uint64_t start, end; /* of the current input section, if it holds code */
};

/* With -ffunction-sections, the section's name is all there is of a static function. */
static struct jp_span function_of_section(struct jp_span section)
{
    static const char *const groups[] = {"unlikely", "startup", "hot", "exit"};
    if (!jp_guest_starts(section, ".text."))
        return (struct jp_span){0};
    section = jp_span_after(section, strlen(".text."));
    for (size_t i = 0; i < JP_LENGTH(groups); i++) {
        struct jp_span rest = section;
        if (jp_guest_is(jp_take_until(&rest, '.'), groups[i]))
            return rest;
    }
    return section;
}

static void add_label(struct map *map, uint64_t start, struct jp_span name, enum jp_guest_rank rank)
{
    struct jp_guest_entry entry = {.start = start,
                                   .size = map->end - start,
                                   .name = name,
                                   .bank = map->bank,
                                   .extent = JP_EXTENT_AT_MOST,
                                   .rank = (uint8_t)rank};
    if (start >= map->start && start < map->end)
        jp_guest_table_add(map->text->symbols, entry);
}

/* Static functions before the section's first symbol go by the name of their object file. */
static void open_input(struct map *map, struct jp_span section, struct jp_span rest)
{
    uint64_t size;
    map->end = 0;
    if (!jp_guest_take_hex(&rest, 3, &map->start) || !jp_guest_take_hex(&rest, 3, &size) ||
        !(map->output_is_code || jp_guest_is_code_section(section)) ||
        jp_guest_starts(section, ".rodata") || jp_guest_starts(section, ".data"))
        return;
    map->end = jp_range_end(map->start, size);
    struct jp_span name = function_of_section(section);
    add_label(map, map->start, name.size ? name : jp_span_basename(rest), JP_RANK_STAND_IN);
}

/* Lines of the linker script are listed like symbols. */
static bool is_symbol(struct jp_span name)
{
    return name.size && !jp_guest_starts(name, "0x") && name.data[0] != '(' &&
           !jp_span_starts(name, "ASSERT ") && !jp_span_starts(name, "PROVIDE") &&
           !memmem(name.data, name.size, "= ", 2);
}

static void read_line(struct map *map, struct jp_span line)
{
    struct jp_span pending = map->pending;
    map->pending = (struct jp_span){0};
    struct jp_span rest = line;
    uint64_t address;
    if (jp_guest_starts(jp_span_trim(line), "0x")) {
        if (pending.size)
            open_input(map, pending, line);
        else if (!jp_guest_take_hex(&rest, 3, &address))
            jp_guest_reject_line(map->text);
        else if (is_symbol(rest))
            add_label(map, address, rest, JP_RANK_GLOBAL);
        return;
    }
    struct jp_span name = jp_take_word(&rest);
    if (name.data == line.data) {
        map->bank++;
        map->output_is_code = jp_guest_is(name, ".text");
        map->end = 0;
    } else if (jp_span_starts(name, "*") || memchr(name.data, '(', name.size)) {
        return; /* a pattern of the linker script, or padding */
    } else if (rest.size) {
        open_input(map, name, rest);
    } else {
        map->pending = name;
    }
}

/* Discarded sections are listed before this line. ld translates its headings, but not the name of
 * its default memory region. */
static enum jp_guest_claim claim(struct jp_span line)
{
    bool starts = jp_guest_is(line, "Linker script and memory map") ||
                  jp_guest_is(line, "Memory map") || jp_guest_starts(line, "*default* ");
    return starts ? JP_CLAIM_HEADING : JP_CLAIM_NONE;
}

static void read_map(struct jp_guest_text *text)
{
    struct map map = {.text = text};
    struct jp_span line;
    while (jp_guest_next_line(text, &line) && claim(line) == JP_CLAIM_NONE)
        continue;
    while (jp_guest_next_line(text, &line))
        read_line(&map, line);
}

const struct jp_guest_format jp_guest_ld_map = {
    .claim = claim,
    .read = read_map,
    .caveat = "is a GNU ld map, which lists no static functions: without -ffunction-sections, each "
              "counts as part of the function before it."};
