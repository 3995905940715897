/* 600 frames. Each rewrites the one block at 00100000, and frame 300 flushes the whole cache. A
 * long function runs in frames 1 and 300, so those two have much to compile. Exits with 1 if stale
 * code ever runs. */
#include "written_code.h"

#define LONG_FUNCTION_SIZE 100000

int guest_main(uint32_t number)
{
    (void)number;
    uint32_t *patched = (uint32_t *)FREE_MEMORY, *long_function = patched + 64;
    write_function(patched, 3);
    write_function(long_function, LONG_FUNCTION_SIZE);
    for (uint32_t frame = 1; frame <= 600; frame++) {
        if (frame == 300)
            console_flush_cache(0, RAM_SIZE);
        if (frame == 1 || frame == 300)
            call(long_function);
        patched[0] = SET_RESULT(frame);
        console_flush_cache(patched, 4);
        if (call(patched) != frame)
            return 1;
        console_present(0);
    }
    return 0;
}
