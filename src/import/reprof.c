/* reicast's .reprof, as an input. It is text in sections: the memory map, the symbols of libraries
 * and of the recompiler's blocks, and then a row for each tick with the PCs of two threads. */
#include "import/input.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"
#include "events/processes.h"
#include "sample/proc.h"
#include "symbols/guest_symbols.h"

#include <inttypes.h>
#include <unistd.h>

#define MARKER "==xx==xx=="
#define PERIOD_LIMIT UINT64_C(1000000000) /* microseconds */
#define TITLE_LIMIT 256                   /* what may come before the first marker */
#define PID 1
/* The library that reicast's own analyser takes the link map to be about. */
#define CORE_LIBRARY "libnullDC_Core.so"

static const char *const thread_names[] = {"emulation", "main"};

struct section {
    struct jp_span type, argument, body;
};

struct library {
    struct jp_span path;
    uint64_t base; /* where the address 0 of its symbols lies */
    struct jp_guest_symbols *symbols, *link_map;
};

struct reprof {
    struct jp_buffer text;
    JP_ARRAY(struct section) sections;
    JP_ARRAY(struct library) libraries;
    struct jp_table libraries_by_path;
    struct jp_processes process; /* for its mappings */
    bool has_unused_map;
};

/* One reading. */
struct pass {
    struct reprof *reprof;
    struct jp_sink *sink;
    struct jp_table named; /* the addresses whose symbol has been emitted */
    uint64_t time, bad_rows;
};

static bool is_reprof(struct jp_span head)
{
    head = jp_span_head(head, TITLE_LIMIT);
    return head.size && memmem(head.data, head.size, MARKER, strlen(MARKER));
}

/* Blank rows count for nothing, so CR LF may become two line ends. */
static void unify_line_ends(struct jp_buffer *text)
{
    for (char *at = text->data; (at = memchr(at, '\r', (size_t)(text->data + text->size - at)));)
        *at = '\n';
}

/* A body without a final newline has the next marker on its last line. */
static void split_sections(struct reprof *reprof)
{
    for (struct jp_span rest = jp_buffer_span(&reprof->text); rest.size;) {
        const char *marker = memmem(rest.data, rest.size, MARKER, strlen(MARKER));
        size_t size = marker ? (size_t)(marker - rest.data) : rest.size;
        struct jp_span body = jp_span_head(rest, size), title = {0};
        rest = jp_span_after(rest, size + strlen(MARKER));
        while (body.size && !title.size)
            title = jp_span_trim(jp_take_until(&body, '\n'));
        struct jp_span type = jp_take_until(&title, ':');
        JP_PUSH(&reprof->sections, (struct section){type, title, body});
    }
}

static struct library *library_of(struct reprof *reprof, struct jp_span path)
{
    uint32_t index =
        jp_intern(&reprof->libraries_by_path, jp_hash(path), 0, reprof->libraries.count);
    if (index == reprof->libraries.count)
        JP_PUSH(&reprof->libraries, (struct library){.path = path, .base = UINT64_MAX});
    return &reprof->libraries.items[index];
}

static bool next_row(struct jp_span *body, struct jp_span *row)
{
    *row = (struct jp_span){0};
    while (body->size && !row->size)
        *row = jp_span_trim(jp_take_until(body, '\n'));
    return row->size;
}

/* glibc prints a null pointer as "(nil)". */
static bool take_address(struct jp_span *row, uint64_t *address)
{
    struct jp_span word = jp_take_word(row);
    *address = 0;
    return jp_span_is(word, "(nil)") || (jp_take_hex(&word, address) && !word.size);
}

/* A row of a library's symbols or of the blocks: a hexadecimal address, a decimal size, a name. */
static bool parse_symbol(struct jp_span row, struct jp_symbol *symbol)
{
    *symbol = (struct jp_symbol){0};
    bool has_address = take_address(&row, &symbol->start);
    struct jp_span size = jp_take_word(&row);
    symbol->name = jp_span_trim(row);
    return has_address && jp_take_decimal(&size, &symbol->size) && !size.size && symbol->name.size;
}

/* The odd address of a Thumb function is one past its start. Other CPUs have few odd ones. */
static void read_library(struct reprof *reprof, const struct section *section)
{
    struct library *library = library_of(reprof, section->argument);
    library->symbols = library->symbols ? library->symbols : jp_guest_symbols_new();
    struct jp_symbol symbol;
    size_t odd = 0, count = 0;
    for (struct jp_span body = section->body, row; next_row(&body, &row); count++)
        odd += parse_symbol(row, &symbol) && symbol.start % 2;
    for (struct jp_span body = section->body, row; next_row(&body, &row);) {
        if (!parse_symbol(row, &symbol))
            continue;
        symbol.start -= 2 * odd > count ? symbol.start % 2 : 0;
        jp_guest_symbols_add(library->symbols, &symbol);
    }
}

/* Symbols count from the first of a file's mappings, which need not be the executable one. */
static void find_bases(struct reprof *reprof, struct jp_span body)
{
    for (struct jp_span row; next_row(&body, &row);) {
        struct jp_span range = jp_take_word(&row);
        jp_take_word(&row);
        struct jp_span offset_word = jp_take_word(&row);
        jp_take_word(&row);
        jp_take_word(&row);
        struct library *library = library_of(reprof, jp_span_trim(row));
        uint64_t start, offset;
        if (library->base == UINT64_MAX && jp_take_hex(&range, &start) &&
            jp_take_hex(&offset_word, &offset))
            library->base = start - offset;
    }
}

static struct library *library_of_link_map(struct reprof *reprof, struct jp_span map)
{
    const char *found = memmem(map.data, map.size, "OUTPUT(", 7);
    struct jp_span rest = jp_span_after(map, found ? (size_t)(found - map.data) + 7 : map.size);
    struct jp_span output = jp_span_basename(jp_take_word(&rest));
    struct library *core = NULL;
    JP_EACH (library, &reprof->libraries) {
        if (output.size && jp_span_equal(jp_span_basename(library->path), output))
            return library;
        core = jp_span_is(jp_span_basename(library->path), CORE_LIBRARY) ? library : core;
    }
    return core;
}

static void read_link_map(struct reprof *reprof, struct jp_span map)
{
    struct library *library = library_of_link_map(reprof, map);
    int fd = jp_open_scratch();
    char *path = jp_format("/proc/self/fd/%d", fd);
    reprof->has_unused_map |= !library || library->link_map || !jp_write_all(fd, map) ||
                              jp_guest_symbols_load(&library->link_map, path, NULL) != 0;
    free(path);
    jp_close(&fd);
}

static void close_reprof(struct jp_input *input)
{
    struct reprof *reprof = input->state;
    JP_EACH (library, &reprof->libraries) {
        jp_guest_symbols_free(library->symbols);
        jp_guest_symbols_free(library->link_map);
    }
    free(reprof->libraries.items);
    free(reprof->sections.items);
    jp_table_free(&reprof->libraries_by_path);
    jp_processes_free(&reprof->process);
    jp_buffer_free(&reprof->text);
    free(reprof);
}

/* In nanoseconds; 0 if the section has none. */
static uint64_t period_of(const struct section *section)
{
    struct jp_span digits = section->argument;
    uint64_t period;
    return jp_take_decimal(&digits, &period) && period <= PERIOD_LIMIT ? period * JP_MICROSECOND
                                                                       : 0;
}

static int read_sections(struct reprof *reprof, const char *path, struct jp_error *error)
{
    bool has_samples = false;
    unify_line_ends(&reprof->text);
    split_sections(reprof);
    JP_EACH (section, &reprof->sections) {
        if (jp_span_is(section->type, "vaddr"))
            find_bases(reprof, section->body);
        else if (jp_span_is(section->type, "libsym"))
            read_library(reprof, section);
        else if (jp_span_is(section->type, ".map") && jp_span_trim(section->body).size)
            read_link_map(reprof, section->body);
        else if (jp_span_is(section->type, "samples") && (has_samples = true) &&
                 !period_of(section))
            return jp_fail(error, JITPROF_EFORMAT, "%s has no period after \"samples:\"", path);
    }
    return has_samples ? 0
                       : jp_fail(error, JITPROF_EFORMAT, "%s ends before its samples begin", path);
}

static int open_reprof(struct jp_input *input, struct jp_error *error)
{
    struct reprof *reprof = input->state = jp_alloc(1, sizeof *reprof);
    input->is_named = true;
    lseek(input->fd, 0, SEEK_SET);
    int status = jp_read_fd(input->fd, input->path, JP_REPROF_SIZE_LIMIT, &reprof->text, error);
    if (status == 0)
        status = read_sections(reprof, input->path, error);
    if (status)
        close_reprof(input);
    return status;
}

static void emit_mappings(struct pass *pass, struct jp_span body)
{
    struct jp_event event = {.type = JP_EVENT_MAP, .pid = PID, .tid = PID};
    for (struct jp_span row; next_row(&body, &row);) {
        if (!jp_proc_next_mapping(&row, &event.map))
            continue;
        jp_must(jp_processes_apply(&pass->reprof->process, &event));
        jp_emit(pass->sink, &event);
    }
}

static void emit_symbol(struct pass *pass, uint64_t address)
{
    const struct jp_process *process = jp_processes_find(&pass->reprof->process, PID, UINT64_MAX);
    const struct jp_mapping *mapping = process ? jp_process_mapping(process, address) : NULL;
    if (!mapping)
        return;
    const struct library *library = library_of(pass->reprof, mapping->path);
    struct jp_guest_symbols *const tables[] = {library->symbols, library->link_map};
    struct jp_guest_function function;
    for (size_t i = 0; i < JP_LENGTH(tables); i++) {
        if (!tables[i] || !jp_guest_symbols_find(tables[i], address - library->base, &function))
            continue;
        jp_emit(pass->sink,
                &(struct jp_event){JP_EVENT_SYMBOL,
                                   .symbol = {function.start + library->base - mapping->bias,
                                              function.size, jp_span_of(function.name),
                                              .module = mapping->path}});
        return;
    }
}

/* A null PC is a thread that was never sampled. */
static void emit_tick(struct pass *pass, const uint64_t *addresses)
{
    for (uint32_t thread = 0; thread < JP_LENGTH(thread_names); thread++) {
        if (!addresses[thread])
            continue;
        size_t known = pass->named.count;
        if (jp_intern(&pass->named, addresses[thread], 0, known) == known)
            emit_symbol(pass, addresses[thread]);
        jp_emit(pass->sink,
                &(struct jp_event){JP_EVENT_SAMPLE, PID, PID + thread, pass->time,
                                   .sample = {&addresses[thread], 1, .flags = JP_SAMPLE_CUT}});
    }
}

/* The size of a last row that a crash may have cut within a number, or 0. That is a row without its
 * newline, unless it is as long as the one before. */
static size_t cut_row_size(struct jp_span body)
{
    struct jp_span row = {0}, previous = {0};
    if (jp_span_ends(body, "\n"))
        return 0;
    while (body.size) {
        previous = jp_span_trim(row);
        row = jp_take_until(&body, '\n');
    }
    return jp_span_trim(row).size && jp_span_trim(row).size < previous.size ? row.size : 0;
}

static void emit_samples(struct pass *pass, const struct section *section)
{
    uint64_t period = period_of(section);
    jp_emit(pass->sink,
            &(struct jp_event){JP_EVENT_COUNTER, .counter = {0, jp_span_of("wall-time"), period,
                                                             JP_COUNTER_TIME | JP_COUNTER_WALL}});
    struct jp_span body = section->body;
    body.size -= cut_row_size(body);
    pass->bad_rows += body.size < section->body.size;
    for (struct jp_span row; next_row(&body, &row); pass->time += period) {
        uint64_t addresses[JP_LENGTH(thread_names)];
        if (take_address(&row, &addresses[0]) && take_address(&row, &addresses[1]) && !row.size)
            emit_tick(pass, addresses);
        else
            pass->bad_rows++;
    }
}

static void emit_blocks(struct pass *pass, const struct section *section)
{
    struct jp_event event = {JP_EVENT_CODE, PID, PID,
                             .code = {.source = JP_SOURCE_PERFMAP,
                                      .flags = JP_CODE_HAS_GUEST_PC,
                                      .module = section->argument}};
    struct jp_symbol block;
    for (struct jp_span body = section->body, row; next_row(&body, &row);) {
        if (!parse_symbol(row, &block) || !take_address(&block.name, &event.code.guest_pc)) {
            pass->bad_rows++;
            continue;
        }
        char *name =
            jp_format("%.*s_%08" PRIX64, JP_SPAN_ARGS(section->argument), event.code.guest_pc);
        event.code.start = block.start;
        event.code.size = block.size;
        event.code.name = jp_span_of(name);
        if (block.size)
            jp_emit(pass->sink, &event);
        free(name);
    }
}

static void emit_run(struct pass *pass, const char *path)
{
    struct jp_sink *sink = pass->sink;
    jp_emit(sink, &(struct jp_event){JP_EVENT_SESSION, .session.engine = jp_span_of("reicast")});
    for (uint32_t i = 0; i < JP_LENGTH(thread_names); i++)
        jp_emit(sink, &(struct jp_event){JP_EVENT_THREAD, PID, PID + i,
                                         .task.name = jp_span_of(thread_names[i])});
    JP_EACH (section, &pass->reprof->sections) {
        if (jp_span_is(section->type, "vaddr"))
            emit_mappings(pass, section->body);
        else if (jp_span_is(section->type, "samples"))
            emit_samples(pass, section);
    }
    jp_emit_note(sink,
                 "%s has no stacks, and counts threads that wait as well. It lists blocks once, "
                 "before sampling: later ones are unnamed or, after a cache flush, misnamed.",
                 path);
    if (pass->reprof->has_unused_map)
        jp_emit_note(sink, "The link map in %s fits no mapped library, and was not used.", path);
    jp_emit(sink, &(struct jp_event){JP_EVENT_END, .time = pass->time});
}

static int read_reprof(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                       struct jp_error *error)
{
    (void)error;
    struct pass pass = {.reprof = input->state, .sink = sink};
    if (wanted & ~JP_CODE_TYPES)
        emit_run(&pass, input->path);
    JP_EACH (section, &pass.reprof->sections)
        if (wanted & JP_CODE_TYPES && jp_span_is(section->type, "jitsym"))
            emit_blocks(&pass, section);
    if (pass.bad_rows)
        jp_emit_note(sink, "%s: skipped %" PRIu64 " cut or malformed row%s.", input->path,
                     pass.bad_rows, pass.bad_rows == 1 ? "" : "s");
    input->is_damaged |= pass.bad_rows > 0;
    jp_table_free(&pass.named);
    return 0;
}

const struct jp_input_format jp_reprof_format = {"reicast profile", is_reprof, open_reprof,
                                                 read_reprof, close_reprof};
