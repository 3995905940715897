/* Folded stacks: "outer;inner COUNT". The format has no escapes, so names are bent to fit it. */
#include "view/export.h"

#include "view/text.h"

#include <inttypes.h>

struct path {
    uint32_t parent; /* JP_NONE for an outermost frame */
    struct jp_span label;
    uint64_t weight;
};

struct folder {
    const struct jp_profile *profile;
    struct jp_strings labels;
    struct jp_span *label_of_function; /* equal labels have one address */
    struct path *paths;
    size_t path_count;
};

/* flamegraph.pl takes a number at the end of a name for a second count. */
static void join_trailing_number(struct jp_buffer *name)
{
    size_t at = name->size;
    while (at > 0 && strchr("0123456789.", name->data[at - 1]))
        at--;
    if (at > 0 && at < name->size && name->data[at - 1] == ' ')
        name->data[at - 1] = '_';
}

static struct jp_span make_label(struct folder *folder, const struct jp_function *function,
                                 bool with_module)
{
    struct jp_buffer label = {0};
    struct jp_span name = jp_profile_text(folder->profile, function->name);
    /* The Firefox Profiler takes a file that starts with a brace for JSON. */
    if (jp_take_prefix(&name, "{"))
        jp_put_text(&label, "\\x7b");
    jp_put_printable(&label, function->name ? name : jp_span_of("[no name]"));
    if (with_module && function->module) {
        jp_put_text(&label, " [");
        jp_put_printable(&label, jp_profile_text(folder->profile, function->module));
        jp_put_text(&label, "]");
    }
    for (size_t i = 0; i < label.size; i++)
        label.data[i] = label.data[i] == ';' ? ':' : label.data[i];
    join_trailing_number(&label);
    uint32_t id = jp_strings_intern(&folder->labels, jp_buffer_span(&label));
    jp_must(id != JP_NONE && !label.failed);
    jp_buffer_free(&label);
    return jp_strings_get(&folder->labels, id);
}

/* Readers know a frame by its name alone, so one that several modules use gets its module too. */
static void label_functions(struct folder *folder)
{
    const struct jp_profile *profile = folder->profile;
    uint32_t *uses = jp_alloc(profile->strings.texts.count + 1, sizeof *uses);
    bool *is_placed = jp_alloc(profile->functions.count, sizeof *is_placed);
    JP_EACH (place, &profile->places) {
        uses[profile->functions.items[place->function].name] += !is_placed[place->function];
        is_placed[place->function] = true;
    }
    folder->label_of_function = jp_alloc(profile->functions.count, sizeof(struct jp_span));
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct jp_function *function = &profile->functions.items[i];
        folder->label_of_function[i] = make_label(folder, function, uses[function->name] > 1);
    }
    free(is_placed);
    free(uses);
}

static void merge_nodes(struct folder *folder)
{
    const struct jp_profile *profile = folder->profile;
    uint64_t *weights = jp_profile_node_weights(profile, 0);
    uint32_t *path_of_node = jp_alloc(profile->nodes.count, sizeof *path_of_node);
    struct jp_table index = {0};
    folder->paths = jp_alloc(profile->nodes.count, sizeof *folder->paths);
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        uint32_t parent = profile->nodes.items[node].parent;
        struct path path = {parent == JP_NONE ? JP_NONE : path_of_node[parent],
                            folder->label_of_function[jp_node_place(profile, node)->function], 0};
        path_of_node[node] =
            jp_intern(&index, (uintptr_t)path.label.data, path.parent, folder->path_count);
        if (path_of_node[node] == folder->path_count)
            folder->paths[folder->path_count++] = path;
        folder->paths[path_of_node[node]].weight += weights[node];
    }
    jp_table_free(&index);
    free(path_of_node);
    free(weights);
}

/* The depth of a stack is bounded by the limits on its host and guest frames. */
static void put_path(const struct folder *folder, const struct path *path, struct jp_buffer *out)
{
    if (path->parent != JP_NONE) {
        put_path(folder, &folder->paths[path->parent], out);
        jp_put_text(out, ";");
    }
    jp_put_span(out, path->label);
}

void jp_export_folded(const struct jp_profile *profile, struct jp_buffer *out)
{
    struct folder folder = {.profile = profile};
    label_functions(&folder);
    merge_nodes(&folder);
    for (const struct path *path = folder.paths; path < folder.paths + folder.path_count; path++) {
        if (path->weight) {
            put_path(&folder, path, out);
            jp_put_format(out, " %" PRIu64 "\n", path->weight);
        }
    }
    free(folder.paths);
    free(folder.label_of_function);
    jp_strings_free(&folder.labels);
}
