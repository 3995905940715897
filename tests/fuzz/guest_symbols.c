/* Symbol files in every format. An input is the file, with a "z" in front to have it gzipped. */
#include "symbols/guest_symbols.h"

#include "fuzz/target.h"
#include "symbols/guest_fixtures.h"
#include "symbols/guest_table.h"

#include <zlib.h>

#define PROBES 24

static void look_up(struct jp_guest_symbols *symbols, uint64_t address)
{
    struct jp_guest_function function;
    if (jp_guest_symbols_find(symbols, address, &function))
        fuzz_check(address - function.start < function.size && function.name);
    jp_hash(jp_guest_symbols_line(symbols, address).file);
    struct jp_buffer lines = {0};
    jp_guest_symbols_put_lines(symbols, address, &lines);
    jp_buffer_free(&lines);
}

static void use(struct jp_guest_symbols *symbols, uint64_t choice)
{
    static const struct jp_guest_placement placements[] = {
        {0}, {0}, {0x80000000, 0x1fffffff}, {UINT64_MAX - 0xfff, 0}};
    jp_guest_symbols_place(symbols, placements[choice % JP_LENGTH(placements)]);
    struct jp_guest_heat heat[PROBES];
    size_t count = JP_MIN(symbols->entries.count, PROBES);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = symbols->entries.items[i].start;
        heat[i] = (struct jp_guest_heat){start + (choice & 0x100000), 1 + i};
    }
    for (size_t i = 0; i < count; i++)
        for (uint64_t step = 0; step < 3; step++)
            look_up(symbols, heat[i].address + 8 * step - 8);
    look_up(symbols, UINT64_MAX);
    free(jp_guest_symbols_advice(symbols, heat, count));
}

static void write_gzipped(struct jp_span contents)
{
    gzFile file = gzopen(FUZZ_INPUT, "wb1");
    fuzz_check(file);
    gzwrite(file, contents.data, (unsigned)contents.size);
    gzclose(file);
}

static bool run(struct jp_span input)
{
    if (jp_take_prefix(&input, "z"))
        write_gzipped(input);
    else
        fuzz_write(FUZZ_INPUT, input);
    struct jp_guest_symbols *symbols;
    struct jp_error error;
    if (jp_guest_symbols_load(&symbols, FUZZ_INPUT, &error) != 0) {
        fuzz_check(strstr(error.message, FUZZ_INPUT));
        return false;
    }
    use(symbols, jp_hash(input));
    jp_guest_symbols_free(symbols);
    return true;
}

static void make_seeds(struct fuzz_seeds *seeds)
{
    for (size_t i = 0; i < guest_fixture_count; i++)
        jp_put_text(fuzz_new_seed(seeds), guest_fixtures[i]->text);
    jp_put_format(fuzz_new_seed(seeds), "z%s", guest_fixtures[0]->text);
    jp_put_text(fuzz_new_seed(seeds), "  VMA   LMA  Size Align Out     In      Symbol\n"
                                      "20150 20150    40     4 .text\n"
                                      "20150 20150    40     4         game.o:(.text)\n"
                                      "20150 20150    20     1                 physics\n");
    fuzz_seed_file(seeds, SPECIMEN_INDEXED);
    fuzz_seed_file(seeds, SPECIMEN_UNINDEXED);
}

const struct fuzz_target fuzz_guest_symbols = {"guest_symbols", make_seeds, run};
