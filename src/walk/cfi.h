/* Reads the entries of an .eh_frame section, and runs their programs. The bytes are untrusted. */
#ifndef JP_WALK_CFI_H
#define JP_WALK_CFI_H

#include "base/cursor.h"
#include "events/dwarf.h"
#include "walk/rule.h"

/* Bytes of the section, and the address of the first. */
struct jp_cfi_bytes {
    struct jp_span span;
    uint64_t address;
};

/* The size of the entry that starts `bytes`, of which eight are enough; 0 at the section's end.
 * `*common` becomes the address of its CIE, which for a CIE is its own. */
uint64_t jp_cfi_entry_size(struct jp_cfi_bytes bytes, uint64_t *common);

/* One FDE with its CIE. It borrows their bytes. */
struct jp_cfi_function {
    uint64_t start, end;
    struct jp_span prelude, program;
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_register;
    bool is_signal_frame;
};

bool jp_cfi_parse(struct jp_cfi_function *function, struct jp_cfi_bytes common,
                  struct jp_cfi_bytes entry);

/* Finds the next FDE at or after `*offset` in a whole section, and moves past it. Returns its
 * address, or 0 at the end. */
uint64_t jp_cfi_next_function(struct jp_cfi_bytes section, size_t *offset,
                              struct jp_cfi_function *function);

#define JP_CFI_NESTING_LIMIT 8

struct jp_cfi_state {
    struct jp_rule rule;
    uint64_t top_register;
    int64_t top_offset;
    uint32_t deepest_slot; /* of any saved register, in bytes below the top */
};

/* Steps through a function's rows. */
struct jp_cfi_rows {
    uint64_t start, end; /* of the current row */
    struct jp_cfi_state state;

    const struct jp_cfi_function *function;
    struct jp_dwarf_machine cpu;
    struct jp_cursor program;
    uint64_t pc;
    struct jp_cfi_state initial, remembered[JP_CFI_NESTING_LIMIT];
    uint32_t nesting;
};

/* A rule may depend on the exact address, as the PLT's does. It is then worked out for `pc`. */
void jp_cfi_rows_begin(struct jp_cfi_rows *rows, const struct jp_cfi_function *function,
                       uint32_t machine, uint64_t pc);

/* False after the last row. From a damaged or unknown instruction on, the rule is unknown. */
bool jp_cfi_rows_next(struct jp_cfi_rows *rows);

/* The value of a DWARF expression, where a jp_place can hold it. */
struct jp_place jp_cfi_evaluate(struct jp_span expression, struct jp_dwarf_machine cpu,
                                uint64_t pc);

/* Signed LEB128. */
static inline int64_t jp_read_signed_varint(struct jp_cursor *cursor)
{
    size_t before = cursor->left;
    uint64_t value = jp_read_varint(cursor);
    size_t bits = 7 * (before - cursor->left);
    if (bits && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static inline enum jp_origin jp_origin_of_register(struct jp_dwarf_machine cpu, uint64_t number)
{
    return number == cpu.sp ? JP_FROM_SP : number == cpu.fp ? JP_FROM_FP : JP_FROM_UNKNOWN;
}

#endif
