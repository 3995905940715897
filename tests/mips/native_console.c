/* The console for a guest that is compiled for the host: an oracle with no emulation in it. */
#include "mips/guests/console.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    return guest_main(argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0);
}

void console_present(const uint32_t *pixels)
{
    (void)pixels;
}

void console_fill(uint32_t *words, uint32_t value, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        words[i] = value;
}

void console_print_hex(uint32_t value)
{
    printf("%08x\n", value);
}

void console_flush_cache(const void *start, uint32_t size)
{
    (void)start, (void)size;
}
