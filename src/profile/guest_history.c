#include "profile/guest_history.h"

#include "base/must.h"
#include "base/radix.h"
#include "base/strings.h"

#define SCALES 65

bool jp_succession_offer(struct jp_succession *succession, uint64_t given)
{
    uint64_t old = succession->chosen, time = succession->time;
    if (!succession->has_any) {
        succession->chosen = given;
        return succession->has_any = true;
    }
    if (given == old)
        return false;
    bool wins = given > old ? given <= time : old > time;
    succession->chosen = wins ? given : old;
    uint64_t loser = wins ? old : given;
    if (loser < succession->chosen) {
        succession->has_earlier = true;
    } else {
        succession->next = succession->has_later ? JP_MIN(succession->next, loser) : loser;
        succession->has_later = true;
    }
    return wins;
}

struct jp_period jp_succession_holds(const struct jp_succession *succession)
{
    return (struct jp_period){succession->has_earlier ? succession->chosen : 0,
                              succession->has_later ? succession->next - 1 : UINT64_MAX};
}

struct giving {
    uint64_t time;
    uint64_t start, size; /* 0 for a label */
    uint32_t name, lines;
    uint32_t scale; /* the number of bits in `size` */
};

/* The givings of one range, in order of time. */
struct series {
    uint64_t start;
    struct giving *items;
    size_t count;
};

struct jp_guest_history {
    struct jp_guest_symbols *all; /* whatever their times */
    JP_ARRAY(struct giving) givings;
    struct jp_strings texts;
    /* By start. Among ranges of about one size, those that hold an address start just below it. */
    JP_ARRAY(struct series) by_scale[SCALES];
    bool has_several_times, is_indexed;
    JP_ARRAY(struct jp_guest_symbols *) singles; /* each has one symbol of a contested address */
    struct jp_table single_index;
};

struct jp_guest_history *jp_guest_history_new(void)
{
    struct jp_guest_history *history = jp_alloc(1, sizeof *history);
    history->all = jp_guest_symbols_new();
    return history;
}

void jp_guest_history_add(struct jp_guest_history *history, const struct jp_symbol *symbol,
                          uint64_t time)
{
    jp_guest_symbols_add(history->all, symbol);
    struct giving giving = {time,
                            symbol->start,
                            symbol->size,
                            jp_strings_intern(&history->texts, symbol->name),
                            jp_strings_intern(&history->texts, symbol->lines),
                            symbol->size ? 64 - (uint32_t)__builtin_clzll(symbol->size) : 0};
    jp_must(giving.name != JP_NONE && giving.lines != JP_NONE);
    JP_PUSH(&history->givings, giving);
    history->has_several_times |= time != history->givings.items->time;
}

static void make_index(struct jp_guest_history *history)
{
    jp_must(JP_RADIX_SORT(&history->givings, time) && JP_RADIX_SORT(&history->givings, size) &&
            JP_RADIX_SORT(&history->givings, start));
    JP_EACH (giving, &history->givings) {
        __auto_type list = &history->by_scale[giving->scale];
        if (giving == history->givings.items || giving[-1].start != giving->start ||
            giving[-1].size != giving->size)
            JP_PUSH(list, (struct series){giving->start, giving, 0});
        JP_LAST(list).count++;
    }
    history->is_indexed = true;
}

struct search {
    struct jp_succession succession;
    const struct giving *best; /* of those at the chosen time, the innermost */
};

static void offer_series(struct search *search, const struct series *series)
{
    size_t due = JP_COUNT_BELOW(series, time, jp_range_end(search->succession.time, 1));
    size_t chosen = due ? due - 1 : 0;
    uint64_t given = series->items[chosen].time;
    if (jp_succession_offer(&search->succession, given) ||
        (given == search->succession.chosen && series->items->size < search->best->size))
        search->best = &series->items[chosen];
    /* These two only bound the period. */
    size_t later = JP_COUNT_BELOW(series, time, jp_range_end(given, 1));
    jp_succession_offer(&search->succession, series->items->time);
    if (later < series->count)
        jp_succession_offer(&search->succession, series->items[later].time);
}

/* Labels count as holding just their own address. */
static void offer_scale(struct search *search, const struct jp_guest_history *history,
                        uint32_t scale, uint64_t address)
{
    const __auto_type list = &history->by_scale[scale];
    uint64_t largest = scale ? UINT64_MAX >> (64 - scale) : 0;
    for (size_t i = JP_COUNT_BELOW(list, start, address - JP_MIN(address, largest));
         i < list->count && list->items[i].start <= address; i++)
        if (!scale || address - list->items[i].start < list->items[i].items->size)
            offer_series(search, &list->items[i]);
}

static struct jp_guest_symbols *table_of(struct jp_guest_history *history, struct giving giving)
{
    uint64_t key = jp_hash_mix(jp_hash_mix(giving.start, giving.size), giving.lines);
    uint32_t index = jp_intern(&history->single_index, key, giving.name, history->singles.count);
    if (index == history->singles.count) {
        JP_PUSH(&history->singles, jp_guest_symbols_new());
        jp_guest_symbols_add(
            JP_LAST(&history->singles),
            &(struct jp_symbol){giving.start, giving.size,
                                jp_strings_get(&history->texts, giving.name),
                                .lines = jp_strings_get(&history->texts, giving.lines)});
    }
    return history->singles.items[index];
}

bool jp_guest_history_find(struct jp_guest_history *history, uint64_t address, uint64_t time,
                           struct jp_guest_version *version)
{
    if (history->givings.count && !history->has_several_times) {
        *version = (struct jp_guest_version){history->all, history->givings.items->time,
                                             .holds = JP_ALWAYS};
        return jp_guest_symbols_find(history->all, address, &version->function);
    }
    if (!history->is_indexed)
        make_index(history);
    struct search search = {.succession.time = time};
    for (uint32_t scale = 1; scale < SCALES; scale++)
        if (history->by_scale[scale].count)
            offer_scale(&search, history, scale, address);
    struct jp_guest_function label = {0};
    if (!search.best && jp_guest_symbols_find(history->all, address, &label))
        offer_scale(&search, history, 0, label.start);
    if (!search.best)
        return false;

    *version = (struct jp_guest_version){history->all, search.succession.chosen,
                                         .holds = jp_succession_holds(&search.succession)};
    if (search.succession.has_earlier || search.succession.has_later) {
        struct giving giving = *search.best;
        giving.size = giving.size ? giving.size : label.size;
        version->symbols = table_of(history, giving);
    }
    return jp_guest_symbols_find(version->symbols, address, &version->function);
}

void jp_guest_history_free(struct jp_guest_history *history)
{
    if (!history)
        return;
    jp_guest_symbols_free(history->all);
    free(history->givings.items);
    jp_strings_free(&history->texts);
    for (uint32_t scale = 0; scale < SCALES; scale++)
        free(history->by_scale[scale].items);
    JP_EACH (single, &history->singles)
        jp_guest_symbols_free(*single);
    free(history->singles.items);
    jp_table_free(&history->single_index);
    free(history);
}
