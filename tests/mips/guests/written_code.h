/* For guests that write code as they run. */
#ifndef GUEST_WRITTEN_CODE_H
#define GUEST_WRITTEN_CODE_H

#include "console.h"

#define FREE_MEMORY 0x100000

#define NOP 0
#define RETURN 0x03e00008
#define SET_RESULT(value) (0x34020000 | (value))
#define LOAD_RESULT_FROM_STACK 0x8fa20000

static inline uint32_t call(const uint32_t *code)
{
    return ((uint32_t(*)(void))code)();
}

/* Writes a function of `size` words that has no branch. */
static inline void write_function(uint32_t *code, uint32_t size)
{
    for (uint32_t i = 0; i < size - 2; i++)
        code[i] = LOAD_RESULT_FROM_STACK;
    code[size - 2] = RETURN;
    code[size - 1] = NOP;
}

#endif
