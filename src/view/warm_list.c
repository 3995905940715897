#include "view/warm_list.h"

#include "base/clock.h"
#include "base/must.h"
#include "view/json.h"
#include "warmstart/format.h"

#include <inttypes.h>

static const char *const mark_names[] = {"clean", "probation", "suspect", "barred"};

static bool is_absolute(const struct jp_warm_entry *entry)
{
    return entry->flags & JP_WARM_ABSOLUTE;
}

struct tally {
    uint64_t entries, hashed, absolute, skipped;
};

/* One for each module, and then the total; for free(). */
static struct tally *tally_modules(const struct jp_warm_profile *profile)
{
    struct tally *tallies = jp_alloc(profile->bases.count + 1, sizeof *tallies);
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct jp_warm_entry *entry = &profile->entries.items[i];
        struct tally *both[] = {&tallies[entry->module], &tallies[profile->bases.count]};
        for (size_t j = 0; j < JP_LENGTH(both); j++) {
            both[j]->entries++;
            both[j]->hashed += entry->size != 0;
            both[j]->absolute += is_absolute(entry);
            both[j]->skipped += jp_warm_is_skipped(entry->mark);
        }
    }
    return tallies;
}

static void add_module_cell(struct jp_grid *grid, const struct jp_warm_profile *profile,
                            uint32_t id, bool for_people)
{
    if (id == 0 && for_people)
        jp_grid_format(grid, JP_STYLE_DIM, "(any)");
    else
        jp_grid_add(grid, JP_STYLE_PLAIN, jp_strings_get(&profile->names, id));
}

/* An empty cell unless `known`. */
static void add_hex_cell(struct jp_grid *grid, bool known, uint64_t value)
{
    if (known)
        jp_grid_format(grid, JP_STYLE_PLAIN, "0x%" PRIx64, value);
    else
        jp_grid_add(grid, JP_STYLE_PLAIN, (struct jp_span){0});
}

static void print_summary(const struct jp_warm_profile *profile, size_t top, FILE *out)
{
    struct tally *tallies = tally_modules(profile), total = tallies[profile->bases.count];
    fprintf(out,
            "Entries: %s, of which %s with a code hash, %s at a fixed address, %s skipped after a "
            "crash\n",
            jp_grouped(total.entries).text, jp_grouped(total.hashed).text,
            jp_grouped(total.absolute).text, jp_grouped(total.skipped).text);
    if (profile->ryujinx_version)
        fprintf(out, "Imported from Ryujinx's version %" PRIu32 "\n", profile->ryujinx_version);
    struct jp_grid grid = {0};
    jp_grid_number_column(&grid, "entries");
    jp_grid_number_column(&grid, "last base");
    jp_grid_text_column(&grid, "module");
    size_t used = 0;
    for (uint32_t id = 0; id < profile->bases.count; id++) {
        if (tallies[id].entries == 0 || used++ >= top)
            continue;
        jp_grid_format(&grid, JP_STYLE_PLAIN, "%s", jp_grouped(tallies[id].entries).text);
        add_hex_cell(&grid, tallies[id].absolute < tallies[id].entries, profile->bases.items[id]);
        add_module_cell(&grid, profile, id, true);
    }
    if (used)
        fputc('\n', out);
    jp_grid_print(&grid, out);
    if (used > top)
        fprintf(out, "... and %s more modules\n", jp_grouped(used - top).text);
    free(tallies);
}

static void add_entry_row(struct jp_grid *grid, const struct jp_warm_profile *profile,
                          const struct jp_warm_entry *entry, bool for_people)
{
    add_hex_cell(grid, true, jp_warm_address(profile, entry));
    add_hex_cell(grid, !is_absolute(entry), entry->offset);
    const uint32_t numbers[] = {entry->mode, entry->tier, entry->heat, entry->age, entry->size};
    for (size_t i = 0; i < JP_LENGTH(numbers); i++)
        jp_grid_format(grid, JP_STYLE_PLAIN, "%" PRIu32, numbers[i]);
    add_hex_cell(grid, entry->size, entry->hash);
    if (for_people && entry->first_use < JP_WARM_NEVER / JP_MICROSECOND)
        jp_grid_format(grid, JP_STYLE_PLAIN, "%s",
                       jp_duration(entry->first_use * JP_MICROSECOND).text);
    else if (entry->first_use != JP_WARM_NEVER)
        jp_grid_format(grid, JP_STYLE_PLAIN, "%" PRIu64, entry->first_use);
    else
        jp_grid_add(grid, JP_STYLE_PLAIN, (struct jp_span){0});
    jp_grid_format(grid, JP_STYLE_RED, "%s",
                   entry->mark || !for_people ? mark_names[entry->mark] : "");
    add_module_cell(grid, profile, entry->module, for_people);
}

static struct jp_grid grid_of(const struct jp_warm_profile *profile, size_t count, bool for_people)
{
    struct jp_grid grid = {0};
    const char *const numbers[] = {"address", "offset", "mode",
                                   "tier",    "heat",   "age",
                                   "size",    "hash",   for_people ? "first use" : "first_use_us"};
    for (size_t i = 0; i < JP_LENGTH(numbers); i++)
        jp_grid_number_column(&grid, numbers[i]);
    jp_grid_text_column(&grid, "mark");
    jp_grid_text_column(&grid, "module");
    for (size_t i = 0; i < count; i++)
        add_entry_row(&grid, profile, &profile->entries.items[i], for_people);
    return grid;
}

static void print_text(const struct jp_warm_profile *profile, size_t top, FILE *out)
{
    size_t count = profile->entries.count;
    print_summary(profile, top, out);
    if (count == 0)
        return;
    fputc('\n', out);
    struct jp_grid grid = grid_of(profile, JP_MIN(count, top), true);
    jp_grid_print(&grid, out);
    if (count > top)
        fprintf(out, "... and %s more; --top 0 shows all\n", jp_grouped(count - top).text);
}

/* For free(). */
static char *json_name_of(const struct jp_warm_profile *profile, uint32_t id)
{
    json_t *name = id ? jp_json_text(jp_strings_get(&profile->names, id)) : json_null();
    char *text = json_dumps(name, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    jp_must(text);
    json_decref(name);
    return text;
}

static void print_json_hex(const char *key, bool known, uint64_t value, FILE *out)
{
    if (known)
        fprintf(out, ", \"%s\": \"0x%" PRIx64 "\"", key, value);
    else
        fprintf(out, ", \"%s\": null", key);
}

static void print_json_entry(const struct jp_warm_profile *profile,
                             const struct jp_warm_entry *entry, FILE *out)
{
    print_json_hex("address", true, jp_warm_address(profile, entry), out);
    print_json_hex("offset", !is_absolute(entry), entry->offset, out);
    fprintf(out,
            ", \"mode\": %" PRIu32 ", \"tier\": %d, \"heat\": %" PRIu32
            ", \"age\": %d, \"size\": %" PRIu32,
            entry->mode, entry->tier, entry->heat, entry->age, entry->size);
    print_json_hex("hash", entry->size, entry->hash, out);
    if (entry->first_use <= INT64_MAX)
        fprintf(out, ", \"first_use_us\": %" PRIu64, entry->first_use);
    else
        fputs(", \"first_use_us\": null", out);
    fprintf(out, ", \"mark\": \"%s\"}", mark_names[entry->mark]);
}

/* Printed as it goes: as a tree, a million entries would take a gigabyte. */
static void print_json(const struct jp_warm_profile *profile, FILE *out)
{
    char **names = jp_alloc(profile->bases.count, sizeof *names);
    for (uint32_t id = 0; id < profile->bases.count; id++)
        names[id] = json_name_of(profile, id);
    fprintf(out, "{\"version\": %d, \"count\": %zu, \"entries\": [", JP_WARM_FORMAT_VERSION,
            profile->entries.count);
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct jp_warm_entry *entry = &profile->entries.items[i];
        fprintf(out, "%s\n {\"module\": %s", i ? "," : "", names[entry->module]);
        print_json_entry(profile, entry, out);
    }
    fputs("\n]}\n", out);
    for (size_t id = 0; id < profile->bases.count; id++)
        free(names[id]);
    free(names);
}

void jp_warm_list(const struct jp_warm_profile *profile, enum jp_format format, size_t top,
                  FILE *out)
{
    if (format == JP_FORMAT_TEXT) {
        print_text(profile, top, out);
    } else if (format == JP_FORMAT_JSON) {
        print_json(profile, out);
    } else {
        struct jp_grid grid = grid_of(profile, profile->entries.count, false);
        jp_grid_print_csv(&grid, out);
    }
}
