/* The time to load 500,000 guest symbols in each format, against the time that `nm -n` takes to
 * list the same symbols from an ELF file to /dev/null.
 *
 * Ours runs from opening the file to the first look-up, which includes all sorting, and is checked
 * against a known symbol. The rows of the ELF file, the nm listing, the .sym and the CSV are
 * shuffled; linkers and emulators write the other formats in order. nm runs in the C locale, where
 * it is fastest. Each figure is the best of three, with the files in the page cache. */
#include "base/must.h"
#include "base/table.h"
#include "support/bench.h"
#include "symbols/guest_symbols.h"

#include <stdio.h>

#define SYMBOLS 500000U
#define FIRST 0x80004000U
#define SIZE 16U
#define ROUNDS 3

enum format {
    ELF,
    DOLPHIN,
    CODEWARRIOR,
    PPSSPP,
    NOCASH,
    LD,
    LLD,
    NM,
    GHIDRA,
    FORMATS
};

static const struct {
    const char *title, *heading;
    bool shuffled;
} formats[FORMATS] = {
    [ELF] = {"ELF", ".text\nfirst: .skip 8000000\n", true},
    [DOLPHIN] = {"Dolphin map", ".text section layout\n", false},
    [CODEWARRIOR] = {"CodeWarrior map", ".text section layout\n", false},
    [PPSSPP] = {"PPSSPP map", ".text\n.module 1 80004000 00800000 game\n", false},
    [NOCASH] = {"no$gba .sym", "", true},
    [LD] = {"GNU ld map", "Linker script and memory map\n .text 0x80004000 0x800000 a.o\n", false},
    [LLD] = {"lld map",
             "VMA LMA Size Align Out In Symbol\n80004000 80004000 800000 4         a.o:(.text)\n",
             false},
    [NM] = {"nm output", "", true},
    [GHIDRA] = {"Ghidra CSV", "\"Name\",\"Location\",\"Function Signature\",\"Function Size\"\n",
                true},
};

static char *name_of(unsigned index)
{
    return jp_format("update_%x_actor_%u", (unsigned)jp_hash_mix(1, index), index);
}

static void write_row(FILE *file, enum format format, unsigned index)
{
    unsigned offset = index * SIZE;
    unsigned address = FIRST + offset;
    char *name = name_of(index);
    if (format == ELF)
        fprintf(file, "%s = first + %u\n.type %s, %%function\n.size %s, %u\n", name, offset, name,
                name, SIZE);
    else if (format == DOLPHIN)
        fprintf(file, "%08x %08x %08x 0 %s\n", address, SIZE, address, name);
    else if (format == CODEWARRIOR)
        fprintf(file, "  %08x %06x %08x %08x  4 %s \ta.o \n", offset, SIZE, address, offset, name);
    else if (format == PPSSPP)
        fprintf(file, "%08x %08x 1 1 %s\n", offset, SIZE, name);
    else if (format == NOCASH)
        fprintf(file, "%08X %s,%04X\n", address, name, SIZE);
    else if (format == LD)
        fprintf(file, "%16s0x%016x%16s%s\n", "", address, "", name);
    else if (format == LLD)
        fprintf(file, "%8x %8x %8x     1%17s%s\n", address, address, SIZE, "", name);
    else if (format == NM)
        fprintf(file, "%08x %08x T %s\n", address, SIZE, name);
    else
        fprintf(file, "\"%s\",\"%08x\",\"void %s(void)\",\"%u\"\n", name, address, name, SIZE);
    free(name);
}

static void write_symbols(enum format format, const unsigned *shuffled)
{
    FILE *file = fopen("symbols", "w");
    bench_require(file, "cannot write the symbols");
    fputs(formats[format].heading, file);
    for (unsigned i = 0; i < SYMBOLS; i++)
        write_row(file, format, formats[format].shuffled ? shuffled[i] : i);
    bench_require(fclose(file) == 0, "cannot write the symbols");
    if (format == ELF)
        bench_command("as symbols -o elf && mv elf symbols");
}

static double time_load(enum format format)
{
    const unsigned probe = SYMBOLS / 3;
    uint64_t start = jp_now();
    struct jp_guest_symbols *symbols;
    struct jp_error error;
    bench_require(jp_guest_symbols_load(&symbols, "symbols", &error) == 0, "%s", error.message);
    struct jp_guest_function function;
    bool found =
        jp_guest_symbols_find(symbols, (format == ELF ? 0 : FIRST) + probe * SIZE, &function);
    double seconds = jp_seconds(jp_now() - start);
    char *name = name_of(probe);
    bench_require(found && strcmp(function.name, name) == 0, "a symbol was misread");
    free(name);
    jp_guest_symbols_free(symbols);
    return seconds;
}

int main(void)
{
    bench_enter_scratch();
    static unsigned shuffled[SYMBOLS];
    for (unsigned i = 0; i < SYMBOLS; i++) {
        uint64_t other = jp_hash_mix(2, i) % (i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = i;
    }
    bench_heading("load 500,000 guest symbols", "nm -n");
    double peer = 0;
    for (enum format format = ELF; format < FORMATS; format++) {
        write_symbols(format, shuffled);
        if (format == ELF)
            peer = bench_best(ROUNDS, "LC_ALL=C exec nm -n symbols >/dev/null").seconds;
        double ours = time_load(format);
        for (int round = 1; round < ROUNDS; round++) {
            double again = time_load(format);
            ours = JP_MIN(ours, again);
        }
        bench_row(formats[format].title, 1e3 * ours, 1e3 * peer, "ms", "1x");
    }
    return 0;
}
