/* GDB's JIT interface: a list of object files in memory, and a function on which GDB breaks. */
#ifndef JP_ANNOUNCE_GDB_INTERFACE_H
#define JP_ANNOUNCE_GDB_INTERFACE_H

#include <stdint.h>

struct jp_gdb_entry {
    struct jp_gdb_entry *next, *previous;
    const char *image;
    uint64_t size;
};

/* The entry and its image must stay in place from the first call until after the second. */
void jp_gdb_register(struct jp_gdb_entry *entry);
void jp_gdb_unregister(struct jp_gdb_entry *entry);

#endif
