/* Goes wrong in the way that `number` selects. */
#include "console.h"

int guest_main(uint32_t number)
{
    static volatile uint32_t zero;
    if (number == 1)
        return *(volatile int *)(RAM_SIZE + zero);
    if (number == 2)
        return (int)(number / zero);
    if (number == 3)
        ((void (*)(void))0xdeadbeef)();
    if (number == 4)
        console_fill(0, 0, 0x40000001);
    if (number == 5)
        console_present((const uint32_t *)(RAM_SIZE - 4));
    return 0;
}
