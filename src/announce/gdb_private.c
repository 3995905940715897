/* These are local on purpose. GDB takes a global descriptor in an executable for a copy of every
 * library's, and would then miss the code of a JIT that is opened later. */
#include "announce/gdb_interface.h"

static struct jp_gdb_descriptor __jit_debug_descriptor = {.version = 1};

__attribute__((noinline, used)) static void __jit_debug_register_code(void)
{
    __asm__ __volatile__("" ::: "memory");
}

const struct jp_gdb_hooks jp_gdb_private_hooks = {&__jit_debug_descriptor,
                                                  __jit_debug_register_code};
