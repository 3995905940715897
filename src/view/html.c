/* The page is its template with the data in one place: gzipped, and then in base64, so that nothing
 * in a profile can be read as markup. The data is a line of JSON, and then the tables that the JSON
 * describes (view/html_tables.h). page/payload.js reads it. */
#include "view/html.h"

#include "base/progress.h"
#include "view/annotation_view.h"
#include "view/diff_view.h"
#include "view/gzip.h"
#include "view/html_tables.h"
#include "view/report.h"

/* How much host code is listed for each block that was asked for. */
#define BYTES_PER_BLOCK 768

/* Made by page/Embed.cmake; it ends with a NUL. */
extern const char jp_html_template[];
static const char data_mark[] = "@DATA@";

struct ranked_block {
    uint32_t block;
    double share;
};

static int hottest_first(const void *left, const void *right)
{
    const struct ranked_block *a = left, *b = right;
    return a->share != b->share ? JP_ORDER(b->share, a->share) : JP_ORDER(a->block, b->block);
}

/* For each block, its share of every counter; for free(). The outer native functions are on every
 * stack, so only generated code ranks by its calls too. */
static struct ranked_block *rank_blocks(const struct jp_annotator *annotator)
{
    const struct jp_profile *profile = annotator->profile;
    struct ranked_block *ranks = jp_alloc(profile->blocks.count, sizeof *ranks);
    JP_EACH (place, &annotator->places) {
        struct ranked_block *rank = &ranks[place->block];
        rank->block = (uint32_t)place->block;
        for (size_t i = 0; i < profile->counters.count; i++) {
            struct jp_heat heat = annotator->place_heat[place->place * profile->counters.count + i];
            uint64_t weight =
                profile->blocks.items[place->block]->is_native ? heat.self : jp_heat_total(heat);
            rank->share += (double)weight / (double)JP_MAX(profile->counters.items[i].samples, 1);
        }
    }
    qsort(ranks, profile->blocks.count, sizeof *ranks, hottest_first);
    return ranks;
}

static void add_listings(json_t *document, const struct jp_annotator *annotator,
                         const struct jp_html_options *options)
{
    const struct jp_profile *profile = annotator->profile;
    struct ranked_block *ranks = rank_blocks(annotator);
    struct jp_selection selection = {0};
    json_t *listed = jp_json_add_array(document, "listed");
    size_t room = options->blocks * BYTES_PER_BLOCK;
    for (size_t i = 0; i < profile->blocks.count && ranks[i].share > 0 &&
                       selection.blocks.count < options->blocks;
         i++) {
        size_t size = profile->blocks.items[ranks[i].block]->code.bytes.size;
        if (size > room && selection.blocks.count)
            continue;
        room -= JP_MIN(size, room);
        JP_PUSH(&selection.blocks, (struct jp_selected){.block = ranks[i].block});
        jp_json_append(listed, json_integer(ranks[i].block));
    }
    struct jp_annotation_view view = {.annotator = annotator, .sources = options->sources};
    jp_json_set(document, "listings", jp_annotation_json(&view, &selection));
    free(selection.blocks.items);
    free(ranks);
}

static json_t *describe_profile(struct jp_profile *profile, const struct jp_html_options *options,
                                struct jp_buffer *tables)
{
    json_t *document = json_object();
    /* The page counts rows itself, for whatever is selected. */
    json_t *report = jp_report_json(profile, &(struct jp_report_options){.grouping = JP_BY_KIND});
    json_object_del(report, "rows");
    jp_json_set(document, "report", report);

    struct jp_annotator annotator;
    jp_annotator_init(&annotator, profile);
    add_listings(document, &annotator, options);
    jp_html_tables(document, profile, annotator.first_copy, tables);
    jp_annotator_free(&annotator);
    return document;
}

static void put_base64(struct jp_buffer *out, struct jp_span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; bytes.size; bytes = jp_span_after(bytes, 3)) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < bytes.size ? (uint8_t)bytes.data[i] : 0);
        char text[4];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = i <= bytes.size ? digits[group >> (18 - 6 * i) & 63] : '=';
        jp_put_bytes(out, text, sizeof text);
    }
}

/* Frees the document. */
static void put_page(json_t *document, struct jp_profile *profiles, size_t count,
                     const struct jp_html_options *options, struct jp_buffer *out)
{
    jp_progress_step("making the page", 0);
    struct jp_buffer tables = {0}, data = {0}, packed = {0};
    json_t *list = jp_json_add_array(document, "profiles");
    for (size_t i = 0; i < count; i++)
        jp_json_append(list, describe_profile(&profiles[i], options, &tables));
    char *text = json_dumps(document, JSON_COMPACT);
    json_decref(document);
    jp_put_text(&data, text);
    jp_put_text(&data, "\n");
    jp_put_span(&data, jp_buffer_span(&tables));
    jp_must(text && !tables.failed && !data.failed);
    jp_put_gzip(&packed, jp_buffer_span(&data));

    const char *mark = strstr(jp_html_template, data_mark);
    jp_put_bytes(out, jp_html_template, (size_t)(mark - jp_html_template));
    put_base64(out, jp_buffer_span(&packed));
    jp_put_text(out, mark + strlen(data_mark));
    free(text);
    jp_buffer_free(&tables);
    jp_buffer_free(&data);
    jp_buffer_free(&packed);
}

void jp_html_page(struct jp_profile *profile, const struct jp_html_options *options,
                  struct jp_buffer *out)
{
    put_page(json_object(), profile, 1, options, out);
}

void jp_html_diff_page(const struct jp_diff *diff, struct jp_profile *profiles,
                       const struct jp_html_options *options, struct jp_buffer *out)
{
    json_t *document = json_object();
    jp_json_set(document, "diff", jp_diff_json(diff));
    put_page(document, profiles, JP_SIDES, options, out);
}
