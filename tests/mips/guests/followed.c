/* A loop that does next to nothing but call two functions, which are small enough to be compiled
 * into its block. They are chains of 27 and 9 multiplications. Runs for `number` milliseconds. */
#include "timed.h"

#define MULTIPLY(x, times) \
    __asm__(".rept " #times "\nmul %0, %0, %0\n.endr" : "+r"(x) : : "hi", "lo")

static NOINLINE uint32_t three_quarters(uint32_t x)
{
    MULTIPLY(x, 27);
    return x;
}

static NOINLINE uint32_t one_quarter(uint32_t x)
{
    MULTIPLY(x, 9);
    return x;
}

static NOINLINE uint32_t caller(uint32_t x)
{
    for (int i = 0; i < 20000; i++)
        x = one_quarter(three_quarters(x));
    return x;
}

int guest_main(uint32_t number)
{
    volatile uint32_t x = 3;
    FOR_MILLISECONDS(number) x = caller(x);
    return 0;
}
