#include "announce/gdb_interface.h"

#include <stddef.h>

enum action {
    NO_ACTION,
    REGISTER,
    UNREGISTER
};

/* Where the program has a global pair, GDB takes that and no other from the same file, so we share
 * its list. The shared library brings one along, since a private pair does not survive `strip`. */
extern struct jp_gdb_descriptor __jit_debug_descriptor __attribute__((weak));
extern void __jit_debug_register_code(void) __attribute__((weak));

static struct jp_gdb_hooks choose_hooks(void)
{
    struct jp_gdb_hooks global = {&__jit_debug_descriptor, __jit_debug_register_code};
    return global.descriptor && global.notify ? global : jp_gdb_private_hooks;
}

static void notify(struct jp_gdb_hooks hooks, enum action action, struct jp_gdb_entry *entry)
{
    hooks.descriptor->relevant = entry;
    hooks.descriptor->action = action;
    hooks.notify();
    hooks.descriptor->action = NO_ACTION;
}

void jp_gdb_register(struct jp_gdb_entry *entry)
{
    struct jp_gdb_hooks hooks = choose_hooks();
    entry->previous = NULL;
    entry->next = hooks.descriptor->first;
    if (entry->next)
        entry->next->previous = entry;
    hooks.descriptor->first = entry;
    notify(hooks, REGISTER, entry);
}

void jp_gdb_unregister(struct jp_gdb_entry *entry)
{
    struct jp_gdb_hooks hooks = choose_hooks();
    if (entry->next)
        entry->next->previous = entry->previous;
    if (entry->previous)
        entry->previous->next = entry->next;
    else
        hooks.descriptor->first = entry->next;
    notify(hooks, UNREGISTER, entry);
}
