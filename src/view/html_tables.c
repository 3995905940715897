#include "view/html_tables.h"

#include "profile/filter.h"
#include "profile/rows.h"
#include "profile/stutter.h"
#include "view/json.h"

#define COLUMN_LIMIT 8
#define MICROSECOND 1000

struct packer {
    struct jp_profile *profile;
    json_t *tables;
    struct jp_buffer *out;
    struct jp_buffer columns[COLUMN_LIMIT]; /* of the current table */
    int64_t above[COLUMN_LIMIT];
    struct jp_table string_index;
    json_t *strings; /* only those that a table refers to */
};

static void end_table(struct packer *packer)
{
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        jp_must(!packer->columns[i].failed);
        jp_put_span(packer->out, jp_buffer_span(&packer->columns[i]));
        jp_buffer_free(&packer->columns[i]);
        packer->above[i] = 0;
    }
}

/* Ends the table before it. `columns` has a space between the names. */
static void begin_table(struct packer *packer, struct jp_span name, size_t rows,
                        const char *columns)
{
    json_t *names = json_array();
    for (struct jp_span rest = jp_span_of(columns); rest.size;)
        jp_json_append(names, jp_json_text(jp_take_word(&rest)));
    jp_json_append(packer->tables, json_pack("[oIo]", jp_json_text(name), (json_int_t)rows, names));
    end_table(packer);
}

static void put_row(struct packer *packer, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t step = values[i] - packer->above[i];
        jp_put_varint(&packer->columns[i], step < 0 ? (uint64_t)-step * 2 - 1 : (uint64_t)step * 2);
        packer->above[i] = values[i];
    }
}

#define PUT_ROW(packer, ...)                        \
    put_row(packer, (const int64_t[]){__VA_ARGS__}, \
            sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static int64_t index_value(uint32_t index)
{
    return index == JP_NONE ? -1 : (int64_t)index;
}

static int64_t time_value(uint64_t nanoseconds)
{
    return (int64_t)(nanoseconds / MICROSECOND);
}

static int64_t string_value(struct packer *packer, uint32_t string)
{
    size_t count = packer->string_index.count;
    uint32_t index = jp_intern(&packer->string_index, string, 0, count);
    if (index == count)
        jp_json_append(packer->strings, jp_json_text(jp_profile_text(packer->profile, string)));
    return index;
}

/* All that a sample says but for its time, thread and weight. */
struct shape {
    uint32_t stack;
    uint32_t charged; /* see jp_sample_guest */
    uint32_t sample;  /* the first of this shape */
};

static void pack_samples(struct packer *packer)
{
    struct jp_profile *profile = packer->profile;
    JP_ARRAY(struct shape) shapes = {0};
    struct jp_table index = {0};
    uint32_t *stacks = jp_alloc(profile->samples.count, sizeof *stacks);
    begin_table(packer, jp_span_of("samples"), profile->samples.count, "time shape thread weight");
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct jp_profile_sample *sample = &profile->samples.items[i];
        struct shape shape = {sample->stack, jp_sample_guest(profile, sample), i};
        uint32_t found = jp_intern(&index, (uint64_t)shape.stack << 32 | shape.charged,
                                   (uint32_t)sample->counter << 8 | sample->activity, shapes.count);
        if (found == shapes.count)
            JP_PUSH(&shapes, shape);
        PUT_ROW(packer, time_value(sample->time), found, sample->thread, sample->weight);
        stacks[i] = sample->stack;
    }

    /* The page's "guest frames only" is the same filter as --guest. */
    jp_profile_filter(profile, &(struct jp_filter){.until = UINT64_MAX, .guest_only = true}, NULL);
    begin_table(packer, jp_span_of("shapes"), shapes.count,
                "stack charged guestStack counter activity");
    JP_EACH (shape, &shapes) {
        const struct jp_profile_sample *sample = &profile->samples.items[shape->sample];
        PUT_ROW(packer, shape->stack, index_value(shape->charged), sample->stack, sample->counter,
                sample->activity);
    }
    for (size_t i = 0; i < profile->samples.count; i++)
        profile->samples.items[i].stack = stacks[i];
    free(stacks);
    free(shapes.items);
    jp_table_free(&index);
}

static void pack_code(struct packer *packer, const uint32_t *first_copy)
{
    const struct jp_profile *profile = packer->profile;
    begin_table(packer, jp_span_of("nodes"), profile->nodes.count, "parent place");
    JP_EACH (node, &profile->nodes)
        PUT_ROW(packer, index_value(node->parent), node->place);

    begin_table(packer, jp_span_of("places"), profile->places.count, "function block offset tier");
    JP_EACH (place, &profile->places) {
        bool in_block = place->block != JP_NONE;
        PUT_ROW(packer, place->function, in_block ? (int64_t)first_copy[place->block] : -1,
                (int64_t)JP_MIN(place->offset, UINT32_MAX),
                string_value(packer, in_block ? profile->blocks.items[place->block]->tier : 0));
    }

    begin_table(packer, jp_span_of("functions"), profile->functions.count, "name module kind");
    JP_EACH (function, &profile->functions)
        PUT_ROW(packer, string_value(packer, function->name),
                string_value(packer, function->module), function->kind);
}

/* Two tables: "by NAME" has the rows, and "NAME of place" the row of each place. */
static void pack_grouping(struct packer *packer, enum jp_grouping grouping)
{
    struct jp_rows rows;
    uint32_t *row_of_place = jp_rows_assign(&rows, packer->profile, grouping);
    char *name = jp_format("by %.*s", JP_SPAN_ARGS(jp_grouping_name(grouping)));
    begin_table(packer, jp_span_of(name), rows.list.count, "name module tier kind");
    JP_EACH (row, &rows.list)
        PUT_ROW(packer, string_value(packer, row->name), string_value(packer, row->module),
                string_value(packer, row->tier), row->kind);
    free(name);

    name = jp_format("%.*s of place", JP_SPAN_ARGS(jp_grouping_name(grouping)));
    begin_table(packer, jp_span_of(name), packer->profile->places.count, "row");
    for (size_t i = 0; i < packer->profile->places.count; i++)
        PUT_ROW(packer, index_value(row_of_place[i]));
    free(name);
    free(row_of_place);
    jp_rows_free(&rows);
}

static void pack_timeline(struct packer *packer)
{
    const struct jp_profile *profile = packer->profile;
    begin_table(packer, jp_span_of("threads"), profile->threads.count, "name tid run");
    JP_EACH (thread, &profile->threads)
        PUT_ROW(packer, string_value(packer, thread->name), thread->tid, thread->run);

    begin_table(packer, jp_span_of("marks"), profile->marks.count,
                "time duration kind reason count");
    JP_EACH (mark, &profile->marks)
        PUT_ROW(packer, time_value(mark->time), time_value(mark->duration + MICROSECOND / 2),
                mark->kind, string_value(packer, mark->reason), mark->count);

    struct jp_stutter stutter;
    jp_stutter_find(&stutter, profile, 0);
    begin_table(packer, jp_span_of("frames"), stutter.frames.count, "time duration number");
    JP_EACH (frame, &stutter.frames)
        PUT_ROW(packer, time_value(frame->start),
                time_value(frame->start + frame->duration) - time_value(frame->start),
                (int64_t)frame->number);
    free(stutter.frames.items);
}

void jp_html_tables(json_t *document, struct jp_profile *profile, const uint32_t *first_copy,
                    struct jp_buffer *out)
{
    struct packer packer = {.profile = profile,
                            .tables = jp_json_add_array(document, "tables"),
                            .strings = jp_json_add_array(document, "strings"),
                            .out = out};
    json_t *kinds = jp_json_add_array(document, "kinds");
    for (enum jp_kind kind = 0; kind < JP_KINDS; kind++)
        jp_json_append(kinds, json_string(jp_kind_name(kind)));
    string_value(&packer, 0);
    pack_samples(&packer); /* first, since it adds to the other tables */
    pack_code(&packer, first_copy);
    for (enum jp_grouping grouping = 0; grouping <= JP_BY_OPCODE; grouping++)
        if (grouping != JP_BY_THREAD)
            pack_grouping(&packer, grouping);
    pack_timeline(&packer);
    end_table(&packer);
    jp_table_free(&packer.string_index);
}
