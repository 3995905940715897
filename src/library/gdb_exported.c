/* GDB's two symbols, for the shared library alone. Another JIT's may take their place. */
#include "announce/gdb_interface.h"

#include <jitprof/common.h>

JITPROF_API struct jp_gdb_descriptor __jit_debug_descriptor = {.version = 1};

JITPROF_API void __jit_debug_register_code(void);

void __jit_debug_register_code(void)
{
    __asm__ __volatile__("" ::: "memory");
}
