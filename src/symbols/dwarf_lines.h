/* The source lines of an ELF file, from its DWARF. A unit's lines are decoded on first use, and
 * .debug_aranges, which Clang leaves out, is not needed. Addresses are those of the ELF file. */
#ifndef JP_SYMBOLS_DWARF_LINES_H
#define JP_SYMBOLS_DWARF_LINES_H

#include "events/tables.h"

#include <libelf.h>

/* NULL if the file has no DWARF. `elf` must outlive the result. */
struct jp_dwarf_lines *jp_dwarf_lines_open(Elf *elf);

/* The row that holds `address`; its line is 0 if there is none. The file name lives until
 * jp_dwarf_lines_close. Here and below, `lines` may be NULL. */
struct jp_line jp_dwarf_line_at(struct jp_dwarf_lines *lines, uint64_t address);

/* Appends the line table of the `size` bytes at `start`, with offsets from `start`. */
void jp_dwarf_lines_put(struct jp_dwarf_lines *lines, uint64_t start, uint64_t size,
                        struct jp_buffer *table);

void jp_dwarf_lines_close(struct jp_dwarf_lines *lines);

#endif
