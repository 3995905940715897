#include "announce/gdb_interface.h"

#include <stddef.h>

enum action {
    NO_ACTION,
    REGISTER,
    UNREGISTER
};

struct descriptor {
    uint32_t version, action;
    struct jp_gdb_entry *relevant, *first;
};

/* Weak and exported, so that they give way to another JIT's, whose list we then share: GDB would
 * not see a second, private pair in the same file. */
#define GDB_SYMBOL __attribute__((weak, used, visibility("default")))

GDB_SYMBOL struct descriptor __jit_debug_descriptor = {.version = 1};

GDB_SYMBOL void __jit_debug_register_code(void);

__attribute__((noinline)) void __jit_debug_register_code(void)
{
    __asm__ __volatile__("" ::: "memory");
}

static void notify(enum action action, struct jp_gdb_entry *entry)
{
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_descriptor.action = action;
    __jit_debug_register_code();
    __jit_debug_descriptor.action = NO_ACTION;
}

void jp_gdb_register(struct jp_gdb_entry *entry)
{
    entry->previous = NULL;
    entry->next = __jit_debug_descriptor.first;
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    notify(REGISTER, entry);
}

void jp_gdb_unregister(struct jp_gdb_entry *entry)
{
    if (entry->next)
        entry->next->previous = entry->previous;
    if (entry->previous)
        entry->previous->next = entry->next;
    else
        __jit_debug_descriptor.first = entry->next;
    notify(UNREGISTER, entry);
}
