#include "profile/native_names.h"

#include "base/file.h"
#include "symbols/native.h"
#include "walk/binaries.h"

#include <fcntl.h>

struct function {
    uint64_t start;
    struct jp_block *block;
};

/* One file, known by its build id or else by its path. */
struct binary {
    uint32_t path, build_id; /* strings */
    const char *unstripped;
    struct jp_guest_symbols *link_map;
    JP_ARRAY(uint64_t) offsets;
    JP_ARRAY(struct function) functions;
    struct jp_table by_start;
};

struct jp_native_names {
    struct jp_sink sink;
    struct jp_profile *profile;
    JP_ARRAY(struct binary) binaries;
    struct jp_table by_identity;
    struct jp_table by_mapping;
};

bool jp_is_file_mapping(const struct jp_mapping *mapping)
{
    if (!mapping || mapping->build_id.size)
        return mapping;
    return !jp_is_anonymous(mapping->path) && !jp_span_starts(mapping->path, "/memfd:") &&
           !jp_span_starts(mapping->path, "/dev/");
}

static uint32_t binary_index(struct jp_native_names *names, struct jp_span path,
                             struct jp_span build_id)
{
    struct binary binary = {.path = jp_profile_string(names->profile, path),
                            .build_id = jp_profile_string(names->profile, build_id)};
    uint32_t index = jp_intern(&names->by_identity, binary.build_id ? 0 : binary.path,
                               binary.build_id, names->binaries.count);
    if (index == names->binaries.count)
        JP_PUSH(&names->binaries, binary);
    return index;
}

static void add_function(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_native_names *names = JP_CONTAINER(sink, struct jp_native_names, sink);
    const struct jp_symbol *symbol = &event->symbol;
    uint32_t index = binary_index(names, symbol->module, symbol->build_id);
    struct binary *binary = &names->binaries.items[index];
    struct jp_block *block = jp_block_new(&(struct jp_code){.start = symbol->start,
                                                            .size = symbol->size,
                                                            .name = symbol->name,
                                                            .module = symbol->module,
                                                            .bytes = symbol->bytes,
                                                            .lines = symbol->lines});
    block->is_native = true;
    uint32_t slot = jp_intern(&binary->by_start, symbol->start, 0, binary->functions.count);
    if (slot == binary->functions.count)
        JP_PUSH(&binary->functions, (struct function){symbol->start, NULL});
    free(binary->functions.items[slot].block);
    binary->functions.items[slot].block = block;
}

struct jp_native_names *jp_native_names_new(struct jp_profile *profile)
{
    struct jp_native_names *names = jp_alloc(1, sizeof *names);
    *names = (struct jp_native_names){.sink = {add_function}, .profile = profile};
    return names;
}

void jp_native_names_add(struct jp_native_names *names, const struct jp_event *event)
{
    if (event->type == JP_EVENT_SYMBOL)
        add_function(&names->sink, event);
    else if (event->map.build_id.size)
        binary_index(names, event->map.path, event->map.build_id);
}

static void collect_offsets(struct jp_native_names *names, const struct jp_trace *trace)
{
    JP_EACH (site, &trace->sites) {
        const struct jp_mapping *mapping = site->mapping;
        if (!jp_is_file_mapping(mapping))
            continue;
        uint32_t index = jp_table_get(&names->by_mapping, mapping->index, 0);
        if (index == JP_NONE)
            index = jp_intern(&names->by_mapping, mapping->index, 0,
                              binary_index(names, mapping->path, mapping->build_id));
        JP_PUSH(&names->binaries.items[index].offsets, site->address - mapping->bias);
    }
}

/* The linker names its output in a map, as "OUTPUT(path format)". */
static struct jp_span output_of_map(struct jp_span map)
{
    const char *found = map.size ? memmem(map.data, map.size, "\nOUTPUT(", 8) : NULL;
    struct jp_span rest = jp_span_after(map, found ? (size_t)(found - map.data) + 8 : map.size);
    return jp_span_basename(jp_take_word(&rest));
}

/* A map belongs to the binary that it names or, if none has that name, to the only sampled one that
 * is no shared library. */
static struct binary *binary_of_map(struct jp_native_names *names, const char *path)
{
    struct jp_buffer text = {0};
    jp_read_file(path, 1024 * JP_MIB, &text, NULL);
    struct jp_span output = output_of_map(jp_buffer_span(&text));
    struct binary *named = NULL, *program = NULL;
    size_t programs = 0;
    JP_EACH (binary, &names->binaries) {
        struct jp_span name = jp_span_basename(jp_profile_text(names->profile, binary->path));
        if (jp_span_equal(name, output))
            named = binary;
        if (binary->offsets.count && name.size && name.data[0] != '[' &&
            !strstr(name.data, ".so") && ++programs)
            program = binary;
    }
    jp_buffer_free(&text);
    return named ? named : programs == 1 ? program : NULL;
}

static int match_host_symbols(struct jp_native_names *names, const char *path,
                              struct jp_error *error)
{
    struct stat status;
    int fd = jp_open_regular(AT_FDCWD, path, O_RDONLY, &status);
    if (fd < 0)
        return jp_fail_errno(error, "cannot open %s", path);
    char room[JP_BUILD_ID_LIMIT];
    struct jp_span build_id;
    bool is_elf = jp_read_build_id(fd, room, &build_id);
    jp_close(&fd);
    if (!is_elf) {
        struct binary *binary = binary_of_map(names, path);
        if (!binary)
            return jp_fail(error, JITPROF_EINVAL,
                           "%s is neither an ELF file nor the link map of a recorded program",
                           path);
        return jp_guest_symbols_load(&binary->link_map, path, error);
    }
    JP_EACH (binary, &names->binaries) {
        struct jp_span recorded = jp_span_basename(jp_profile_text(names->profile, binary->path));
        if (binary->build_id
                ? jp_span_equal(jp_profile_text(names->profile, binary->build_id), build_id)
                : jp_span_equal(recorded, jp_span_basename(jp_span_of(path)))) {
            binary->unstripped = path;
            return 0;
        }
    }
    return jp_fail(error, JITPROF_EINVAL,
                   "%s is refused: its build id differs from that of every recorded binary", path);
}

static int compare_numbers(const void *a, const void *b)
{
    return JP_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int held_descriptor(const struct jp_binaries *held, const struct jp_native_query *query)
{
    for (size_t i = 0; held && i < held->all.count; i++) {
        const struct jp_binary *binary = held->all.items[i];
        if (binary->fd >= 0 && jp_span_equal(binary->build_id, query->build_id) &&
            (query->build_id.size || strcmp(binary->path, query->path) == 0))
            return binary->fd;
    }
    return -1;
}

static void read_binary(struct jp_native_names *names, struct binary *binary, bool is_named,
                        const struct jp_load_options *options)
{
    bool was_asked_for = binary->unstripped || binary->link_map;
    if (binary->offsets.count == 0 || (is_named && !was_asked_for && !options->native_details))
        return;
    JP_SORT(&binary->offsets, compare_numbers);
    struct jp_native_query query = {.path = jp_profile_text(names->profile, binary->path).data,
                                    .build_id = jp_profile_text(names->profile, binary->build_id),
                                    .unstripped = binary->unstripped,
                                    .link_map = binary->link_map,
                                    .offsets = binary->offsets.items,
                                    .count = binary->offsets.count,
                                    .details = options->native_details};
    query.fd = held_descriptor(options->binaries, &query);
    /* Nothing says that the file which has this name today is the one that was recorded. */
    if (is_named && !was_asked_for && !query.build_id.size)
        return;
    struct jp_error error;
    struct stat file;
    int named = -1;
    bool is_doubtful = options->trusts_held_only && query.fd < 0 && !query.build_id.size;
    if (!query.build_id.size && binary->unstripped && (is_named || is_doubtful))
        query.fd = named = jp_open_regular(AT_FDCWD, binary->unstripped, O_RDONLY, &file);
    int status =
        is_doubtful && !was_asked_for
            ? jp_fail(&error, JITPROF_ESTATE,
                      "%s is missing, or may not be the file that was recorded", query.path)
            : jp_native_symbols(&query, &names->sink, &error);
    jp_close(&named);
    if (status && status != JITPROF_EFORMAT && (query.build_id.size || query.path[0] == '/'))
        jp_profile_note(names->profile, "%s. %s", error.message,
                        is_named && !was_asked_for
                            ? "Its source lines and code are not shown."
                            : "To name its functions, pass a copy to --host-symbols.");
}

int jp_native_names_complete(struct jp_native_names *names, const struct jp_trace *trace,
                             bool is_named, const struct jp_load_options *options,
                             struct jp_error *error)
{
    collect_offsets(names, trace);
    for (size_t i = 0; i < options->host_symbol_count; i++) {
        struct jp_error refusal;
        int status = match_host_symbols(names, options->host_symbols[i], &refusal);
        if (status && !options->is_forgiving)
            return jp_fail(error, status, "%s", refusal.message);
        if (status)
            jp_profile_note(names->profile, "%s.", refusal.message);
    }
    JP_EACH (binary, &names->binaries) {
        read_binary(names, binary, is_named, options);
        JP_SORT(&binary->functions, compare_numbers);
    }
    return 0;
}

struct jp_block *jp_native_names_find(const struct jp_native_names *names,
                                      const struct jp_site *site)
{
    uint32_t index =
        site->mapping ? jp_table_get(&names->by_mapping, site->mapping->index, 0) : JP_NONE;
    if (index == JP_NONE)
        return NULL;
    const struct binary *binary = &names->binaries.items[index];
    uint64_t offset = site->address - site->mapping->bias;
    /* Functions may nest, but not deeply. */
    size_t after = JP_COUNT_BELOW(&binary->functions, start, offset + 1);
    for (size_t i = after; i > 0 && after - i < 16; i--) {
        struct jp_block *block = binary->functions.items[i - 1].block;
        if (offset - block->code.start < block->code.size)
            return block;
    }
    return NULL;
}

void jp_native_names_emit(const struct jp_native_names *names, struct jp_sink *sink)
{
    JP_EACH (binary, &names->binaries) {
        JP_EACH (function, &binary->functions) {
            const struct jp_code *code = &function->block->code;
            jp_emit(sink,
                    &(struct jp_event){
                        .type = JP_EVENT_SYMBOL,
                        .symbol = {code->start, code->size, code->name, code->module,
                                   .build_id = jp_profile_text(names->profile, binary->build_id)}});
        }
    }
}

void jp_native_names_free(struct jp_native_names *names)
{
    JP_EACH (binary, &names->binaries) {
        JP_EACH (function, &binary->functions)
            if (function->block->function == JP_NONE)
                free(function->block);
        free(binary->functions.items);
        free(binary->offsets.items);
        jp_table_free(&binary->by_start);
        jp_guest_symbols_free(binary->link_map);
    }
    free(names->binaries.items);
    jp_table_free(&names->by_identity);
    jp_table_free(&names->by_mapping);
    free(names);
}
