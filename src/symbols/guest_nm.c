/* The output of nm, with or without -S, -C, -l and -P:
 *
 *     ADDRESS [SIZE] TYPE NAME [tab FILE:LINE]
 *     NAME TYPE ADDRESS [SIZE] */
#include "symbols/guest_formats.h"

#include <ctype.h>

/* Consumes a word of one character that is one of nm's types. */
static bool take_type(struct jp_span *rest, char *type)
{
    struct jp_span word = jp_take_word(rest);
    if (word.size != 1)
        return false;
    *type = word.data[0];
    jp_take_blanks(rest);
    return isalpha((unsigned char)*type) || *type == '?' || *type == '-';
}

static bool parse_bsd(struct jp_span line, struct jp_guest_entry *entry, char *type)
{
    if (!jp_guest_take_hex(&line, 4, &entry->start))
        return false;
    if (!jp_guest_take_hex(&line, 4, &entry->size))
        entry->size = 0;
    if (!take_type(&line, type))
        return false;
    entry->name = jp_take_until(&line, '\t');
    /* Only debugging symbols lack a name. */
    return entry->name.size > 0 || *type == 'N';
}

static struct jp_span take_last_word(struct jp_span *rest)
{
    const char *blank = rest->size ? memrchr(rest->data, ' ', rest->size) : NULL;
    size_t size = blank ? (size_t)(blank - rest->data) : 0;
    struct jp_span word = blank ? jp_span_after(*rest, size + 1) : *rest;
    *rest = jp_span_trim(jp_span_head(*rest, size));
    return word;
}

/* From the right, since a demangled name holds spaces. Types such as "b" are hex numbers too, so
 * the form with a size is tried first. */
static bool parse_posix(struct jp_span line, struct jp_guest_entry *entry, char *type)
{
    struct jp_span last = take_last_word(&line);
    struct jp_span middle = take_last_word(&line);
    struct jp_span name = line;
    struct jp_span first = take_last_word(&name);
    if (!jp_guest_take_hex(&last, 1, &entry->size))
        return false;
    if (take_type(&first, type) && jp_guest_take_hex(&middle, 1, &entry->start)) {
        entry->name = name;
        return name.size || *type == 'N';
    }
    *entry = (struct jp_guest_entry){.start = entry->size, .name = line};
    return line.size && take_type(&middle, type);
}

static bool parse_row(struct jp_span line, struct jp_guest_entry *entry, char *type)
{
    return parse_bsd(line, entry, type) || parse_posix(line, entry, type);
}

/* An undefined symbol, which has no address, or the name of the file that follows. */
static bool is_without_address(struct jp_span line)
{
    struct jp_span rest = line;
    char type;
    if (take_type(&rest, &type) && strchr("UWwVv", type))
        return true;
    return jp_span_ends(line, ":") || jp_span_ends(line, " U") || jp_span_ends(line, " w") ||
           jp_span_ends(line, " v");
}

static enum jp_guest_rank rank_of(char type)
{
    return type == 'T'                  ? JP_RANK_GLOBAL
           : type == 't' || type == 'i' ? JP_RANK_LOCAL
           : type == 'W' || type == 'w' ? JP_RANK_WEAK
                                        : JP_RANK_DATA;
}

static void read_list(struct jp_guest_text *text)
{
    for (struct jp_span line; jp_guest_next_line(text, &line);) {
        struct jp_guest_entry entry = {0};
        char type;
        if (parse_row(line, &entry, &type)) {
            entry.rank = (uint8_t)rank_of(type);
            /* The value of an absolute or debugging symbol need not be an address. */
            if (!strchr("AaNnU-?", type))
                jp_guest_table_add(text->symbols, entry);
        } else if (!is_without_address(line)) {
            jp_guest_reject_line(text);
        }
    }
}

static enum jp_guest_claim claim(struct jp_span line)
{
    struct jp_guest_entry entry = {0};
    char type;
    return parse_row(line, &entry, &type) ? JP_CLAIM_ROW : JP_CLAIM_NONE;
}

const struct jp_guest_format jp_guest_nm_list = {.claim = claim, .read = read_list};
