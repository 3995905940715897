#include "profile/addresses.h"

struct maker {
    const struct jp_profile *profile;
    const struct jp_address_options *options;
    struct jp_address_rows *rows;
    struct jp_table owners, by_address;
};

struct jp_span jp_place_symbol(const struct jp_profile *profile, const struct jp_place *place)
{
    const struct jp_block *block =
        place->block == JP_NONE ? NULL : profile->blocks.items[place->block];
    return block && !block->is_native
               ? block->code.name
               : jp_profile_text(profile, profile->functions.items[place->function].name);
}

static bool is_in_focus(const struct maker *maker, const struct jp_place *place)
{
    const struct jp_profile *profile = maker->profile;
    const char *focus = maker->options->focus;
    if (!focus)
        return true;
    char *symbol = jp_copy(jp_place_symbol(profile, place));
    struct jp_span function =
        jp_profile_text(profile, profile->functions.items[place->function].name);
    bool found = strcasestr(symbol, focus) || strcasestr(function.data, focus);
    free(symbol);
    return found;
}

/* A number for whose code it is. Equal translations at one address have the same. */
static uint32_t owner_of(struct maker *maker, const struct jp_place *place,
                         const struct jp_address_row *row)
{
    uint64_t key = row->is_guest;
    if (!row->is_guest && place->block != JP_NONE) {
        const struct jp_code *code = &maker->profile->blocks.items[place->block]->code;
        key = jp_hash_mix(jp_hash_mix(jp_hash(code->name), code->start), code->guest_pc);
    }
    return jp_intern(&maker->owners, key, place->function * 2 + row->in_kernel,
                     maker->owners.count);
}

static uint64_t address_of(const struct jp_place *place, bool is_guest)
{
    return is_guest ? place->guest_pc : place->address;
}

/* The node of the instruction that ran, or that entered the kernel. An interpreter's guest frame
 * has no host address. */
static uint32_t instruction_of(const struct maker *maker, uint32_t node)
{
    const struct jp_profile *profile = maker->profile;
    for (uint32_t at = node; at != JP_NONE; at = profile->nodes.items[at].parent) {
        const struct jp_place *place = jp_node_place(profile, at);
        if (place->address || (place->has_guest_pc && maker->options->by_guest))
            return at;
    }
    return node;
}

/* NULL if it is left out. */
static struct jp_address_row *row_of(struct maker *maker, uint32_t node)
{
    const struct jp_profile *profile = maker->profile;
    uint32_t instruction = instruction_of(maker, node);
    const struct jp_place *place = jp_node_place(profile, instruction);
    if (!is_in_focus(maker, place))
        return NULL;
    struct jp_address_row row = {
        .is_guest = maker->options->by_guest && place->has_guest_pc,
        .in_kernel = instruction != node && jp_node_function(profile, node)->kind == JP_KIND_KERNEL,
        .place = profile->nodes.items[instruction].place};
    uint64_t address = address_of(place, row.is_guest);
    row.address = address - address % maker->options->bucket_size;
    uint32_t index = jp_intern(&maker->by_address, row.address, owner_of(maker, place, &row),
                               maker->rows->list.count);
    if (index == maker->rows->list.count)
        JP_PUSH(&maker->rows->list, row);
    struct jp_address_row *found = &maker->rows->list.items[index];
    if (address < address_of(&profile->places.items[found->place], row.is_guest))
        found->place = row.place;
    return found;
}

static int compare_addresses(const void *a, const void *b)
{
    const struct jp_address_row *first = a, *second = b;
    if (first->is_guest != second->is_guest)
        return first->is_guest ? -1 : 1;
    return first->address != second->address ? JP_ORDER(first->address, second->address)
                                             : JP_ORDER(first->place, second->place);
}

static int compare_heat(const void *a, const void *b)
{
    const struct jp_address_row *first = a, *second = b;
    for (size_t i = 0; i < JP_COUNTER_LIMIT; i++)
        if (first->samples[i] != second->samples[i])
            return JP_ORDER(second->samples[i], first->samples[i]);
    return compare_addresses(a, b);
}

void jp_address_rows_make(struct jp_address_rows *rows, const struct jp_profile *profile,
                          const struct jp_address_options *options)
{
    *rows = (struct jp_address_rows){0};
    struct maker maker = {.profile = profile, .options = options, .rows = rows};
    for (uint32_t counter = 0; counter < profile->counters.count; counter++) {
        uint64_t *weights = jp_profile_node_weights(profile, counter);
        for (uint32_t node = 0; node < profile->nodes.count; node++) {
            struct jp_address_row *row = weights[node] ? row_of(&maker, node) : NULL;
            if (row)
                row->samples[counter] += weights[node];
        }
        free(weights);
    }
    JP_SORT(&rows->list, options->in_order ? compare_addresses : compare_heat);
    jp_table_free(&maker.owners);
    jp_table_free(&maker.by_address);
}
