/* The unwind rules of one ELF file. Only an index is kept in memory. The file is read, not mapped,
 * because somebody may overwrite it meanwhile. */
#ifndef JP_WALK_UNWIND_TABLE_H
#define JP_WALK_UNWIND_TABLE_H

#include "walk/rule.h"

struct jp_unwind_table;

/* `fd` is borrowed. A file without rules for `machine` gives an empty table. NULL when out of
 * memory. */
struct jp_unwind_table *jp_unwind_table_open(int fd, uint32_t machine);
void jp_unwind_table_close(struct jp_unwind_table *table);

struct jp_native_rule {
    struct jp_rule rule;
    uint32_t deepest_slot;  /* of any saved register, in bytes below the top */
    uint32_t function_size; /* and how far into the function the instruction lies */
    uint32_t function_offset;
};

/* The rule for the instruction at `offset` in the file. False if the file says nothing of it. */
bool jp_unwind_table_find(struct jp_unwind_table *table, uint64_t offset,
                          struct jp_native_rule *found);

#endif
