/* Finds the base or mask under which a table names the addresses that were seen.
 *
 * Symbols lie so densely that many wrong placements name most addresses too. So a placement also
 * needs evidence, in bits, that it is no accident. There are two kinds: the placement is too round
 * a number to bring the addresses onto the symbols by chance, and more addresses fall on the very
 * start of a function than would by chance. */
#include "base/table.h"
#include "symbols/guest_table.h"

#include <inttypes.h>
#include <math.h>

#define GOOD_SHARE 0.5
#define CONVINCING_BITS 6
#define NARROWEST_MASK 16
/* Limits on the work: addresses that are looked at, and pairs of an address and a function. */
#define ADDRESS_LIMIT 4096
#define VOTE_LIMIT (1 << 21)
#define VOTED_BASES 256

struct search {
    struct jp_guest_symbols *symbols;
    struct jp_guest_heat *heat; /* the heaviest first */
    size_t count;
    double weight;
    double code_size;
    double start_chance; /* that an instruction is the first of its function */
    struct jp_guest_fit fit;
    double best_bits;
};

struct match {
    double share;
    size_t named, starts;
};

static struct match match_of(const struct search *search)
{
    struct jp_guest_symbols *symbols = search->symbols;
    struct match match = {0};
    for (size_t i = 0; i < search->count; i++) {
        uint64_t address = search->heat[i].address;
        const struct jp_guest_slot *slot = jp_guest_table_slot(symbols, address);
        if (slot) {
            match.share += (double)search->heat[i].weight / search->weight;
            match.named++;
            match.starts += slot->start == ((address - symbols->base) & symbols->mask);
        }
    }
    return match;
}

/* The Chernoff bound on the chance of so many starts, as bits. */
static double bits_of_starts(struct match match, double chance)
{
    double rate = match.named ? (double)match.starts / (double)match.named : 0;
    if (rate <= chance)
        return 0;
    double others = rate < 1 ? (1 - rate) * log2((1 - rate) / (1 - chance)) : 0;
    return (double)match.named * (rate * log2(rate / chance) + others);
}

/* `round_bits` is how many low bits of an address the placement leaves alone. An earlier placement
 * keeps its place unless this one is clearly better. */
static void consider(struct search *search, struct jp_guest_placement placement, int round_bits)
{
    jp_guest_symbols_place(search->symbols, placement);
    struct match match = match_of(search);
    double bits =
        round_bits - log2(search->code_size) + bits_of_starts(match, search->start_chance);
    struct jp_guest_fit *fit = &search->fit;
    if (match.share < GOOD_SHARE || bits < CONVINCING_BITS)
        return;
    if (fit->improvable && bits < search->best_bits + CONVINCING_BITS &&
        !(match.share > fit->better_share + 0.02 && placement.mask))
        return;
    *fit = (struct jp_guest_fit){fit->share, true, placement, match.share};
    search->best_bits = bits;
}

static void consider_base(struct search *search, uint64_t base)
{
    if (base)
        consider(search, (struct jp_guest_placement){.base = base}, __builtin_ctzll(base));
}

/* A mask must drop a bit in which some addresses differ, and leave room for all the code. */
static void consider_masks(struct search *search, uint64_t base)
{
    uint64_t first = search->symbols->entries.items[0].start;
    uint64_t varying = first ^ JP_LAST(&search->symbols->entries).start;
    for (size_t i = 0; i < search->count; i++)
        varying |= (search->heat[i].address - base) ^ first;
    for (int bits = 63; bits >= NARROWEST_MASK && bits > log2(search->code_size) + 1; bits--) {
        if (varying >> bits & 1)
            consider(search, (struct jp_guest_placement){base, (UINT64_C(1) << bits) - 1}, bits);
    }
}

struct vote {
    uint64_t base;
    uint32_t count;
};

static int by_votes(const void *left, const void *right)
{
    const struct vote *a = left;
    const struct vote *b = right;
    if (a->count != b->count)
        return JP_ORDER(b->count, a->count);
    return JP_ORDER(b->base & (0 - b->base), a->base & (0 - a->base)); /* the rounder first */
}

/* Each pair of an address and a function votes for the base that makes them meet. */
static void consider_voted_bases(struct search *search)
{
    struct jp_guest_symbols *symbols = search->symbols;
    size_t voters = JP_MIN(search->count, JP_MAX(VOTE_LIMIT / symbols->entries.count, 4));
    JP_ARRAY(struct vote) votes = {0};
    struct jp_table by_base = {0};
    for (size_t i = 0; i < voters; i++) {
        JP_EACH (entry, &symbols->entries) {
            uint64_t base = search->heat[i].address - entry->start;
            uint32_t index = jp_intern(&by_base, base, 0, votes.count);
            if (index < votes.count)
                votes.items[index].count++;
            else
                JP_PUSH(&votes, (struct vote){base, 1});
        }
    }
    JP_SORT(&votes, by_votes);
    for (size_t i = 0; i < JP_MIN(votes.count, VOTED_BASES); i++)
        consider_base(search, votes.items[i].base);
    JP_ARRAY_FREE(&votes);
    jp_table_free(&by_base);
}

static void measure_table(struct search *search)
{
    uint64_t low_bits = 4; /* instructions are taken to be at most 4 bytes long */
    for (size_t i = 0; i < search->count; i++)
        low_bits |= search->heat[i].address;
    JP_EACH (entry, &search->symbols->entries)
        search->code_size += (double)entry->size;
    double instructions = search->code_size / (double)(low_bits & (0 - low_bits));
    search->start_chance = fmin(0.5, (double)search->symbols->entries.count / instructions);
}

static void search_placements(struct search *search, struct jp_guest_placement given)
{
    measure_table(search);
    consider(search, (struct jp_guest_placement){0}, 64);
    consider_masks(search, 0);
    if (given.base)
        consider_masks(search, given.base);
    if (search->fit.improvable)
        return;
    uint64_t distance = search->heat[0].address - search->symbols->entries.items[0].start;
    for (int bits = 47; bits >= 12; bits--)
        consider_base(search, distance >> bits << bits);
    consider_voted_bases(search);
}

static int by_weight(const void *left, const void *right)
{
    const struct jp_guest_heat *a = left;
    const struct jp_guest_heat *b = right;
    return a->weight != b->weight ? JP_ORDER(b->weight, a->weight)
                                  : JP_ORDER(a->address, b->address);
}

struct jp_guest_fit jp_guest_symbols_fit(struct jp_guest_symbols *symbols,
                                         const struct jp_guest_heat *heat, size_t count)
{
    struct search search = {.symbols = symbols, .count = count};
    for (size_t i = 0; i < count; i++)
        search.weight += (double)heat[i].weight;
    if (search.weight == 0)
        return (struct jp_guest_fit){.share = 1};
    search.heat = memcpy(jp_alloc(count, sizeof *heat), heat, count * sizeof *heat);
    search.fit.share = match_of(&search).share;
    if (search.fit.share < GOOD_SHARE && symbols->entries.count) {
        struct jp_guest_placement given = {symbols->base, symbols->mask};
        qsort(search.heat, count, sizeof *heat, by_weight);
        search.count = JP_MIN(count, ADDRESS_LIMIT);
        search_placements(&search, given);
        search.count = count;
        jp_guest_symbols_place(symbols, search.fit.better);
        search.fit.better_share = search.fit.improvable ? match_of(&search).share : 0;
        jp_guest_symbols_place(symbols, given);
    }
    free(search.heat);
    return search.fit;
}

static void put_remedy(struct jp_buffer *note, struct jp_guest_fit fit)
{
    jp_put_text(note, fit.better.base || fit.better.mask ? " With" : " Without a base or mask");
    if (fit.better.base > INT64_MAX)
        jp_put_format(note, " --guest-base -0x%" PRIx64, 0 - fit.better.base);
    else if (fit.better.base)
        jp_put_format(note, " --guest-base 0x%" PRIx64, fit.better.base);
    if (fit.better.mask)
        jp_put_format(note, " --guest-mask 0x%" PRIx64, fit.better.mask);
    jp_put_format(note, " they would name %.0f%%.", 100 * fit.better_share);
}

char *jp_guest_symbols_advice(struct jp_guest_symbols *symbols, const struct jp_guest_heat *heat,
                              size_t count)
{
    struct jp_guest_fit fit = jp_guest_symbols_fit(symbols, heat, count);
    if (fit.share >= GOOD_SHARE || symbols->entries.count == 0)
        return NULL;
    struct jp_buffer note = {0};
    jp_put_format(&note, "The symbols of %s name ", symbols->path ? symbols->path : "the guest");
    if (fit.share > 0)
        jp_put_format(&note, "only %.1f%% of the guest's samples.", 100 * fit.share);
    else
        jp_put_text(&note, "none of the guest's samples.");
    if (fit.improvable) {
        put_remedy(&note, fit);
    } else {
        const struct jp_guest_heat *hottest = heat;
        for (size_t i = 0; i < count; i++)
            hottest = by_weight(&heat[i], hottest) < 0 ? &heat[i] : hottest;
        jp_guest_table_index(symbols);
        jp_put_format(&note,
                      " They lie from 0x%" PRIx64 " to 0x%" PRIx64 ", the hottest guest address is "
                      "0x%" PRIx64 ", and no base or mask was found that fits: are they those of "
                      "this program?",
                      symbols->slots.items[0].start + symbols->base,
                      JP_LAST(&symbols->slots).end + symbols->base, hottest->address);
    }
    char *text = jp_copy(jp_buffer_span(&note));
    jp_buffer_free(&note);
    return text;
}
