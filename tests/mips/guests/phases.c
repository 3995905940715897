/* Spends 40% in blocks, 30% in a helper, 20% in the dispatcher and 10% being compiled. One percent
 * lasts `number` milliseconds. */
#include "timed.h"
#include "written_code.h"

/* Blocks this far apart share a bucket of the dispatcher's table. */
#define SAME_BUCKET (0x10000 / 4)
#define RIVAL_COUNT 400

static uint32_t pixels[50000], long_function[16000];

static NOINLINE void in_blocks(uint32_t milliseconds)
{
    FOR_MILLISECONDS(milliseconds) SPIN();
}

static NOINLINE void in_helper(uint32_t milliseconds)
{
    FOR_MILLISECONDS(milliseconds)
    {
        for (uint32_t i = 0; i < 10; i++)
            console_fill(pixels, i, sizeof pixels / sizeof *pixels);
    }
}

/* The oldest block of a bucket is found last. */
static NOINLINE void in_dispatcher(uint32_t milliseconds)
{
    uint32_t *oldest = (uint32_t *)FREE_MEMORY;
    for (uint32_t *rival = oldest; rival < oldest + RIVAL_COUNT * SAME_BUCKET;
         rival += SAME_BUCKET) {
        write_function(rival, 2);
        for (int i = 0; i < 100; i++)
            call(rival);
    }
    FOR_MILLISECONDS(milliseconds)
    {
        for (int i = 0; i < 1000; i++)
            call(oldest);
    }
}

/* NOPs become no code, which keeps page faults out of this: an ordinary user cannot sample them. */
static NOINLINE void in_compiler(uint32_t milliseconds)
{
    long_function[sizeof long_function / sizeof *long_function - 2] = RETURN;
    FOR_MILLISECONDS(milliseconds)
    {
        console_flush_cache(long_function, sizeof long_function);
        call(long_function);
    }
}

int guest_main(uint32_t number)
{
    in_compiler(10 * number);
    in_blocks(40 * number);
    in_helper(30 * number);
    in_dispatcher(20 * number);
    return 0;
}
