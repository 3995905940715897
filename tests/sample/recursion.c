#include "sample/recursion.h"

__attribute__((noinline)) void RECURSE(unsigned depth, void (*leaf)(uint64_t), uint64_t argument)
{
    volatile uint64_t locals[30];
    locals[depth % 8] = depth;
    if (depth > 1)
        RECURSE(depth - 1, leaf, argument);
    else
        leaf(argument);
    (void)locals[depth % 8];
}
