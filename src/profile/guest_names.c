#include "profile/guest_names.h"

#include "base/progress.h"
#include "profile/guest_history.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum rank {
    RANK_USER_FILE,
    RANK_PROGRAM_FILE,
    RANK_SYMBOLS,
    RANKS
};

struct table {
    enum rank rank;
    uint32_t run, pid;                /* not for a user's file */
    uint32_t module;                  /* 0 for all */
    struct jp_guest_symbols *symbols; /* of a file */
    uint64_t given;                   /* when the program named that */
    struct jp_guest_history *history; /* of RANK_SYMBOLS */
    uint32_t older; /* the table before it with the same rank and module, or JP_NONE */
};

/* A function that was given out. */
struct use {
    struct jp_guest_symbols *symbols;
    uint32_t pid, module;
    uint64_t address;
    uint64_t given; /* 0 unless it replaced another, or was replaced */
};

struct jp_guest_names {
    JP_ARRAY(struct table) tables;
    struct jp_table latest;    /* the last table, by module and rank */
    struct jp_table singles;   /* the table of RANK_SYMBOLS, by run, pid and module */
    struct jp_table processes; /* those that have a table, by run and pid */
    struct jp_strings modules;
    JP_ARRAY(struct use) uses;
    struct jp_table used;
};

static struct jp_guest_names *names_of(struct jp_profile *profile)
{
    if (!profile->guest_names)
        profile->guest_names = jp_alloc(1, sizeof *profile->guest_names);
    return profile->guest_names;
}

static uint32_t module_id(struct jp_guest_names *names, struct jp_span module)
{
    uint32_t id = jp_strings_intern(&names->modules, module);
    jp_must(id != JP_NONE);
    return id;
}

static void add_table(struct jp_guest_names *names, struct table table)
{
    table.older = jp_table_get(&names->latest, table.module, table.rank);
    jp_must(jp_table_set(&names->latest, table.module, table.rank, (uint32_t)names->tables.count));
    JP_PUSH(&names->tables, table);
}

static int add_file(struct jp_profile *profile, struct table table, const char *path,
                    struct jp_guest_placement placement, struct jp_error *error)
{
    jp_progress_step("reading guest symbols", 0);
    int status = jp_guest_symbols_load(&table.symbols, path, error);
    if (status)
        return status;
    jp_guest_symbols_place(table.symbols, placement);
    if (jp_guest_symbols_caveat(table.symbols))
        jp_profile_note(profile, "%s", jp_guest_symbols_caveat(table.symbols));
    add_table(profile->guest_names, table);
    return 0;
}

int jp_guest_names_add_file(struct jp_profile *profile, const char *path, struct jp_span module,
                            struct jp_guest_placement placement, struct jp_error *error)
{
    struct table table = {.rank = RANK_USER_FILE, .module = module_id(names_of(profile), module)};
    return add_file(profile, table, path, placement, error);
}

void jp_guest_names_add(struct jp_profile *profile, const struct jp_event *event)
{
    struct jp_guest_names *names = names_of(profile);
    struct table table = {.run = (uint32_t)profile->runs.count - 1, .pid = event->pid};
    jp_intern(&names->processes, table.run, table.pid, 0);
    if (event->type == JP_EVENT_GUEST_SYMBOL) {
        table.rank = RANK_SYMBOLS;
        table.module = module_id(names, event->symbol.module);
        uint32_t index = jp_intern(&names->singles, (uint64_t)table.run << 32 | table.pid,
                                   table.module, names->tables.count);
        if (index == names->tables.count) {
            table.history = jp_guest_history_new();
            add_table(names, table);
        }
        jp_guest_history_add(names->tables.items[index].history, &event->symbol, event->time);
        return;
    }
    const struct jp_guest_file *file = &event->guest_file;
    table.rank = RANK_PROGRAM_FILE;
    table.given = event->time;
    table.module = module_id(names, file->module);
    char *path = jp_copy(file->path);
    struct jp_error error;
    /* The name comes from a recording. Reading a pipe or a terminal of that name would wait. */
    struct stat about;
    int status = stat(path, &about) == 0 && !S_ISREG(about.st_mode)
                     ? jp_fail(&error, JITPROF_EINVAL, "%s is not a regular file", path)
                     : add_file(profile, table, path,
                                (struct jp_guest_placement){file->base, file->mask}, &error);
    if (status)
        jp_profile_note(profile,
                        "The program named guest symbols that cannot be used: %s. Pass them to "
                        "--guest-symbols.",
                        error.message);
    free(path);
}

/* A process with no symbols of its own, such as a forked child, uses those of the others. */
static bool applies(const struct jp_guest_names *names, const struct table *table,
                    struct jp_guest_scope scope, uint32_t module)
{
    if (table->module && table->module != module)
        return false;
    return table->rank == RANK_USER_FILE ||
           (table->run == scope.run &&
            (table->pid == scope.pid ||
             jp_table_get(&names->processes, scope.run, scope.pid) == JP_NONE));
}

/* Steps back through two lists of tables at once. JP_NONE at the end of both. */
static uint32_t take_later(const struct jp_guest_names *names, uint32_t lists[2])
{
    uint32_t *later = lists[0] + 1 > lists[1] + 1 ? &lists[0] : &lists[1], index = *later;
    if (index != JP_NONE)
        *later = names->tables.items[index].older;
    return index;
}

static bool find_in(const struct table *table, uint64_t address, uint64_t time,
                    struct jp_guest_version *version)
{
    if (table->history)
        return jp_guest_history_find(table->history, address, time, version);
    *version = (struct jp_guest_version){table->symbols, table->given, .holds = JP_ALWAYS};
    return jp_guest_symbols_find(table->symbols, address, &version->function);
}

/* Of tables that were given at one time, as the user's all are, the last one counts. */
static bool find_version(const struct jp_guest_names *names, enum rank rank,
                         struct jp_guest_scope scope, uint32_t module, uint64_t address,
                         struct jp_guest_version *best)
{
    struct jp_succession succession = {.time = scope.time};
    struct jp_period holds = JP_ALWAYS;
    uint32_t lists[] = {jp_table_get(&names->latest, 0, rank),
                        module ? jp_table_get(&names->latest, module, rank) : JP_NONE};
    for (uint32_t i; (i = take_later(names, lists)) != JP_NONE;) {
        const struct table *table = &names->tables.items[i];
        struct jp_guest_version version;
        if (!applies(names, table, scope, module) || !find_in(table, address, scope.time, &version))
            continue;
        jp_period_narrow(&holds, version.holds);
        if (jp_succession_offer(&succession, version.given))
            *best = version;
    }
    best->holds = jp_succession_holds(&succession);
    jp_period_narrow(&best->holds, holds);
    return succession.has_any;
}

const char *jp_guest_name(const struct jp_profile *profile, struct jp_guest_scope scope,
                          uint64_t address, struct jp_line *line)
{
    struct jp_guest_names *names = profile->guest_names;
    *line = (struct jp_line){0};
    if (!names)
        return NULL;
    uint32_t module = module_id(names, scope.module);
    struct jp_guest_version version = {0};
    bool found = false;
    for (enum rank rank = 0; !found && rank < RANKS; rank++)
        found = find_version(names, rank, scope, module, address, &version);
    if (!found)
        return NULL;
    if (scope.holds)
        jp_period_narrow(scope.holds, version.holds);

    uint64_t key =
        jp_hash_mix(jp_hash_mix(version.function.start, version.given), (uintptr_t)version.symbols);
    uint32_t use = jp_intern(&names->used, jp_hash_mix(key, module), scope.pid, names->uses.count);
    if (use == names->uses.count)
        JP_PUSH(&names->uses, (struct use){version.symbols, scope.pid, module, address, 0});
    if (version.holds.first || version.holds.last != UINT64_MAX)
        names->uses.items[use].given = version.given;
    *line = jp_guest_symbols_line(version.symbols, address);
    return version.function.name;
}

uint32_t jp_guest_function(struct jp_profile *profile, struct jp_guest_scope scope,
                           const char *symbol, uint64_t address)
{
    char text[sizeof "0xffffffffffffffff"];
    if (!symbol)
        snprintf(text, sizeof text, "0x%08" PRIx64, address);
    return jp_profile_function(profile, jp_span_of(symbol ? symbol : text), scope.module,
                               JP_KIND_GUEST);
}

void jp_guest_names_emit(const struct jp_profile *profile, struct jp_sink *sink)
{
    const struct jp_guest_names *names = profile->guest_names;
    struct jp_buffer lines = {0};
    for (size_t i = 0; names && i < names->uses.count; i++) {
        const struct use *use = &names->uses.items[i];
        struct jp_guest_symbols *symbols = use->symbols;
        struct jp_guest_function function;
        jp_guest_symbols_find(symbols, use->address, &function);
        jp_buffer_clear(&lines);
        jp_guest_symbols_put_lines(symbols, use->address, &lines);
        jp_emit(sink, &(struct jp_event){.type = JP_EVENT_GUEST_SYMBOL,
                                         .pid = use->pid,
                                         .tid = use->pid,
                                         .time = use->given,
                                         .symbol = {function.start, function.size,
                                                    jp_span_of(function.name),
                                                    jp_strings_get(&names->modules, use->module),
                                                    .lines = jp_buffer_span(&lines)}});
    }
    jp_buffer_free(&lines);
}

struct heat_list {
    JP_ARRAY(struct jp_guest_heat) list;
    struct jp_table by_address;
};

static void add_heat(struct heat_list *heat, uint64_t address, uint64_t weight)
{
    uint32_t index = jp_intern(&heat->by_address, address, 0, heat->list.count);
    if (index == heat->list.count)
        JP_PUSH(&heat->list, (struct jp_guest_heat){address, 0});
    heat->list.items[index].weight += weight;
}

/* Addresses that another file names are no evidence against this one. */
static void advise_on(struct jp_profile *profile, const struct table *table,
                      const uint64_t *weights)
{
    struct heat_list heat = {0};
    bool has_guest_code = false;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        const struct jp_place *place = jp_node_place(profile, node);
        if (!place->has_guest_pc || place->block == JP_NONE)
            continue;
        const struct jp_block *block = profile->blocks.items[place->block];
        struct jp_guest_scope scope = jp_block_scope(profile, block);
        if (!applies(profile->guest_names, table, scope,
                     module_id(profile->guest_names, scope.module)))
            continue;
        has_guest_code = true;
        struct jp_guest_function function;
        struct jp_line line;
        if (!jp_guest_symbols_find(table->symbols, place->guest_pc, &function) &&
            jp_guest_name(profile, scope, place->guest_pc, &line))
            continue;
        add_heat(&heat, place->guest_pc, weights[node]);
        add_heat(&heat, block->code.guest_pc, 0);
    }
    char *advice = heat.list.count
                       ? jp_guest_symbols_advice(table->symbols, heat.list.items, heat.list.count)
                       : NULL;
    if (advice)
        jp_profile_note(profile, "%s", advice);
    if (!has_guest_code && table->rank == RANK_USER_FILE && table->module)
        jp_profile_note(profile,
                        "The guest symbols match nothing: no sampled block of a module called "
                        "\"%s\" has a guest address. --by module lists the modules.",
                        jp_strings_get(&profile->guest_names->modules, table->module).data);
    else if (!has_guest_code && table->rank == RANK_USER_FILE)
        jp_profile_note(profile,
                        "The guest symbols match nothing: no sampled block has a guest address.");
    free(advice);
    free(heat.list.items);
    jp_table_free(&heat.by_address);
}

void jp_guest_names_advise(struct jp_profile *profile)
{
    if (!profile->guest_names)
        return;
    uint64_t *weights = jp_profile_node_weights(profile, 0);
    JP_EACH (table, &profile->guest_names->tables)
        if (table->rank != RANK_SYMBOLS)
            advise_on(profile, table, weights);
    free(weights);
}

void jp_guest_names_free(struct jp_guest_names *names)
{
    if (!names)
        return;
    JP_EACH (table, &names->tables) {
        jp_guest_symbols_free(table->symbols);
        jp_guest_history_free(table->history);
    }
    free(names->tables.items);
    free(names->uses.items);
    jp_table_free(&names->latest);
    jp_table_free(&names->singles);
    jp_table_free(&names->processes);
    jp_table_free(&names->used);
    jp_strings_free(&names->modules);
    free(names);
}
