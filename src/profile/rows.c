#include "profile/rows.h"

#include "events/tables.h"
#include "profile/opcodes.h"

struct maker {
    struct jp_rows *rows;
    struct jp_profile *profile;
    struct jp_table index;
    struct jp_opcodes opcodes;
    uint32_t *row_of_place; /* JP_NONE for a place that no row shows */
    bool shows_thread_ids;  /* which differ from run to run */
};

struct jp_span jp_grouping_name(enum jp_grouping grouping)
{
    struct jp_span rest = jp_span_of(JP_GROUPINGS), name = {0};
    for (unsigned i = 0; i <= grouping; i++)
        name = jp_take_until(&rest, '|');
    return name;
}

/* For code that has nothing to be grouped by, such as "[native]" among the tiers. */
static uint32_t name_of_rest(struct jp_profile *profile, enum jp_kind kind,
                             const char *of_guest_code)
{
    if (kind == JP_KIND_GUEST)
        return jp_profile_string(profile, jp_span_of(of_guest_code));
    return jp_profile_format(profile, "[%s]", jp_kind_name(kind));
}

/* A row without a name is no row: a guest call is in no block, and has no tier or opcode. */
static struct jp_row key_of(struct maker *maker, const struct jp_place *place)
{
    struct jp_profile *profile = maker->profile;
    struct jp_function function = profile->functions.items[place->function];
    const struct jp_block *block =
        place->block == JP_NONE ? NULL : profile->blocks.items[place->block];
    bool is_call = function.kind == JP_KIND_GUEST && !block;
    struct jp_row key = {.name = function.name, .module = function.module, .kind = function.kind};
    uint32_t name = 0;
    switch (maker->rows->grouping) {
    case JP_BY_BLOCK:
        if (block && !block->is_native) {
            key.name =
                block->code.name.size ? jp_profile_string(profile, block->code.name) : key.name;
            key.module = profile->functions.items[block->function].module;
            key.tier = block->tier;
        }
        return is_call ? (struct jp_row){0} : key;
    case JP_BY_LINE:
        if (place->line)
            key.name = jp_profile_format(profile, "%s:%u",
                                         jp_profile_text(profile, place->file).data, place->line);
        return key;
    case JP_BY_MODULE:
        /* A recompiler's stubs carry its module's name, but are no part of the guest program. */
        name =
            function.kind == JP_KIND_GUEST || function.kind == JP_KIND_NATIVE ? function.module : 0;
        name = name ? name : name_of_rest(profile, function.kind, "[guest]");
        break;
    case JP_BY_TIER:
        name = block && block->tier ? block->tier
               : is_call            ? 0
                                    : name_of_rest(profile, function.kind, "[no tier]");
        break;
    case JP_BY_KIND:
        name = jp_profile_string(profile, jp_span_of(jp_kind_name(function.kind)));
        break;
    case JP_BY_OPCODE:
        name = jp_opcode_at(&maker->opcodes, profile, place);
        name =
            name || is_call ? name : name_of_rest(profile, function.kind, "[no guest instruction]");
        break;
    default:
        return key;
    }
    return (struct jp_row){.name = name, .kind = function.kind};
}

static uint32_t add_row(struct maker *maker, struct jp_row key)
{
    bool by_name_alone = maker->rows->grouping > JP_BY_BLOCK && maker->rows->grouping != JP_BY_LINE;
    uint32_t subkey = key.tier * JP_KINDS + (by_name_alone ? 0 : key.kind);
    uint32_t row = jp_intern(&maker->index, (uint64_t)key.name << 32 | key.module, subkey,
                             maker->rows->list.count);
    key.block = JP_NONE;
    if (row == maker->rows->list.count)
        JP_PUSH(&maker->rows->list, key);
    return row;
}

static void allocate_counts(struct maker *maker)
{
    size_t counters = JP_MAX(maker->profile->counters.count, 1);
    struct jp_rows *rows = maker->rows;
    rows->storage = jp_alloc(rows->list.count * counters, sizeof *rows->storage);
    for (size_t i = 0; i < rows->list.count; i++)
        rows->list.items[i].counts = rows->storage + i * counters;
}

static void add_totals(struct maker *maker, uint32_t counter)
{
    const struct jp_profile *profile = maker->profile;
    uint64_t *weights = jp_profile_node_weights(profile, counter);
    uint32_t *last_stack = jp_alloc(maker->rows->list.count, sizeof *last_stack); /* plus one */
    for (uint32_t stack = 0; stack < profile->nodes.count; stack++) {
        for (uint32_t node = stack; weights[stack] && node != JP_NONE;
             node = profile->nodes.items[node].parent) {
            uint32_t row = maker->row_of_place[profile->nodes.items[node].place];
            if (row == JP_NONE || last_stack[row] == stack + 1)
                continue;
            last_stack[row] = stack + 1;
            maker->rows->list.items[row].counts[counter].total += weights[stack];
        }
    }
    free(last_stack);
    free(weights);
}

/* 0 without a table. A cold part would count its block's instructions again. */
static double expansion_of(const struct jp_block *block)
{
    struct jp_table addresses = {0}; /* an instruction may have several rows */
    struct jp_cursor table = jp_cursor_of(block->code.guest_rows);
    for (struct jp_guest_row row = {0}; jp_guest_row_next(&table, &row);)
        jp_intern(&addresses, row.guest_pc, 0, 0);
    size_t instructions = addresses.count;
    jp_table_free(&addresses);
    return instructions && !(block->code.flags & JP_CODE_COLD)
               ? (double)block->code.size / (double)instructions
               : 0;
}

/* `heat` is by place. */
static void describe_rows(struct maker *maker, const uint64_t *heat)
{
    const struct jp_profile *profile = maker->profile;
    struct jp_rows *rows = maker->rows;
    struct {
        uint64_t hottest, measured;
    } *seen = jp_alloc(rows->list.count, sizeof *seen);
    double *expansions = jp_alloc(profile->blocks.count, sizeof *expansions);
    for (size_t i = 0; i < profile->blocks.count; i++)
        expansions[i] = expansion_of(profile->blocks.items[i]);
    uint64_t measured = 0;
    for (size_t i = 0; i < profile->places.count; i++) {
        const struct jp_place *place = &profile->places.items[i];
        uint32_t index = maker->row_of_place[i];
        if (index == JP_NONE)
            continue;
        struct jp_row *row = &rows->list.items[index];
        if (heat[i] > seen[index].hottest || (row->block == JP_NONE && !seen[index].hottest)) {
            seen[index].hottest = heat[i];
            row->block = place->block;
            row->kind = profile->functions.items[place->function].kind;
        }
        if (place->block != JP_NONE && expansions[place->block] > 0) {
            row->expansion += expansions[place->block] * (double)heat[i];
            seen[index].measured += heat[i];
            measured += heat[i];
        }
    }
    for (size_t i = 0; i < rows->list.count; i++) {
        rows->expansion += rows->list.items[i].expansion / (double)JP_MAX(measured, 1);
        rows->list.items[i].expansion /= (double)JP_MAX(seen[i].measured, 1);
    }
    free(expansions);
    free(seen);
}

static void assign_places(struct maker *maker)
{
    struct jp_profile *profile = maker->profile;
    maker->row_of_place = jp_alloc(profile->places.count, sizeof *maker->row_of_place);
    for (size_t i = 0; i < profile->places.count; i++) {
        struct jp_row key = key_of(maker, &profile->places.items[i]);
        maker->row_of_place[i] =
            key.name && key.kind != JP_KIND_CUT ? add_row(maker, key) : JP_NONE;
    }
    /* With guest frames only, an interpreter's samples end in a frame that has no block. */
    JP_PUSH(&maker->rows->list,
            (struct jp_row){.name = jp_profile_format(profile, "[interpreted]"), .block = JP_NONE});
    jp_opcodes_free(&maker->opcodes);
}

uint32_t *jp_rows_assign(struct jp_rows *rows, struct jp_profile *profile,
                         enum jp_grouping grouping)
{
    *rows = (struct jp_rows){.grouping = grouping};
    struct maker maker = {.rows = rows, .profile = profile};
    assign_places(&maker);
    jp_table_free(&maker.index);
    return maker.row_of_place;
}

static void count_by_place(struct maker *maker)
{
    struct jp_profile *profile = maker->profile;
    assign_places(maker);
    uint32_t blockless = (uint32_t)maker->rows->list.count - 1;
    allocate_counts(maker);

    uint64_t *heat = jp_alloc(profile->places.count, sizeof *heat);
    struct jp_row *rows = maker->rows->list.items;
    JP_EACH (sample, &profile->samples) {
        uint32_t place = profile->nodes.items[sample->stack].place,
                 own = maker->row_of_place[place];
        rows[own != JP_NONE ? own : blockless].counts[sample->counter].self += sample->weight;
        rows[blockless].counts[sample->counter].total += own == JP_NONE ? sample->weight : 0;
        heat[place] += sample->counter == 0 ? sample->weight : 0;
        uint32_t guest = jp_sample_guest(profile, sample);
        uint32_t charged =
            guest == JP_NONE ? JP_NONE : maker->row_of_place[profile->nodes.items[guest].place];
        if (charged != JP_NONE && charged != own)
            rows[charged].counts[sample->counter].helpers += sample->weight;
    }
    for (uint32_t counter = 0; counter < profile->counters.count; counter++)
        add_totals(maker, counter);
    describe_rows(maker, heat);
    free(heat);
    free(maker->row_of_place);
}

static void count_by_thread(struct maker *maker)
{
    struct jp_profile *profile = maker->profile;
    uint32_t *row_of_thread = jp_alloc(profile->threads.count, sizeof *row_of_thread);
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct jp_thread *thread = &profile->threads.items[i];
        const char *name = thread->name ? jp_profile_text(profile, thread->name).data : "thread";
        uint32_t label = maker->shows_thread_ids
                             ? jp_profile_format(profile, "%s (%u)", name, thread->tid)
                             : jp_profile_format(profile, "%s", name);
        row_of_thread[i] = add_row(maker, (struct jp_row){.name = label, .kind = JP_KIND_NATIVE});
    }
    allocate_counts(maker);
    JP_EACH (sample, &profile->samples) {
        struct jp_counts *counts =
            &maker->rows->list.items[row_of_thread[sample->thread]].counts[sample->counter];
        counts->total = counts->self += sample->weight;
    }
    free(row_of_thread);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct jp_row *a = left, *b = right;
    const struct jp_profile *profile = context;
    for (size_t i = 0; i < profile->counters.count; i++) {
        struct jp_counts x = a->counts[i], y = b->counts[i];
        if (x.self + x.helpers != y.self + y.helpers)
            return JP_ORDER(y.self + y.helpers, x.self + x.helpers);
    }
    if ((a->kind == JP_KIND_GUEST) != (b->kind == JP_KIND_GUEST))
        return a->kind == JP_KIND_GUEST ? -1 : 1;
    if (a->counts->total != b->counts->total)
        return JP_ORDER(b->counts->total, a->counts->total);
    int order =
        strcmp(jp_profile_text(profile, a->name).data, jp_profile_text(profile, b->name).data);
    return order ? order : JP_ORDER(a->counts, b->counts);
}

static void make_rows(struct jp_rows *rows, struct jp_profile *profile, enum jp_grouping grouping,
                      bool shows_thread_ids)
{
    *rows = (struct jp_rows){.grouping = grouping};
    struct maker maker = {.rows = rows, .profile = profile, .shows_thread_ids = shows_thread_ids};
    if (grouping == JP_BY_THREAD)
        count_by_thread(&maker);
    else
        count_by_place(&maker);
    jp_table_free(&maker.index);

    size_t kept = 0;
    JP_EACH (row, &rows->list) {
        uint64_t total = 0;
        for (size_t counter = 0; counter < profile->counters.count; counter++)
            total += row->counts[counter].total;
        if (total)
            rows->list.items[kept++] = *row;
    }
    rows->list.count = kept;
    if (kept)
        qsort_r(rows->list.items, kept, sizeof *rows->list.items, compare_rows, profile);
}

void jp_rows_make(struct jp_rows *rows, struct jp_profile *profile, enum jp_grouping grouping)
{
    make_rows(rows, profile, grouping, profile->runs.count <= 1);
}

void jp_rows_make_comparable(struct jp_rows *rows, struct jp_profile *profile,
                             enum jp_grouping grouping)
{
    make_rows(rows, profile, grouping, false);
}

void jp_rows_free(struct jp_rows *rows)
{
    JP_ARRAY_FREE(&rows->list);
    free(rows->storage);
}
