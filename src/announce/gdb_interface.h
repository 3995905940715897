/* GDB's JIT interface: a list of object files in memory, and a function on which GDB breaks. */
#ifndef JP_ANNOUNCE_GDB_INTERFACE_H
#define JP_ANNOUNCE_GDB_INTERFACE_H

#include <stdint.h>

struct jp_gdb_entry {
    struct jp_gdb_entry *next, *previous;
    const char *image;
    uint64_t size;
};

struct jp_gdb_descriptor {
    uint32_t version, action;
    struct jp_gdb_entry *relevant, *first;
};

struct jp_gdb_hooks {
    struct jp_gdb_descriptor *descriptor;
    void (*notify)(void);
};

/* A pair under GDB's names that no other JIT can see. */
extern const struct jp_gdb_hooks jp_gdb_private_hooks;

/* The entry and its image must stay in place from the first call until after the second. */
void jp_gdb_register(struct jp_gdb_entry *entry);
void jp_gdb_unregister(struct jp_gdb_entry *entry);

#endif
