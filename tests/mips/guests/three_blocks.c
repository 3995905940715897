/* Two calls through a pointer cut `work` into three blocks. Each is compiled at both tiers, and
 * each runs its cold part, by going through the mirror. Runs for `number` milliseconds. */
#include "timed.h"

static uint32_t cell;

static void nothing(void)
{
}

static NOINLINE void work(volatile uint32_t *mirrored, void (*pause)(void))
{
    *mirrored *= 3;
    pause();
    *mirrored ^= 5;
    pause();
    *mirrored += 7;
}

int guest_main(uint32_t number)
{
    void (*volatile pause)(void) = nothing;
    FOR_MILLISECONDS(number)
    {
        for (int i = 0; i < 10000; i++)
            work((uint32_t *)((uint32_t)&cell + RAM_MIRROR), pause);
    }
    return 0;
}
