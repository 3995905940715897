#include "console.h"

static inline uint32_t system_call(uint32_t number, uint32_t first, uint32_t second, uint32_t third)
{
    register uint32_t v0 __asm__("$2") = number;
    register uint32_t a0 __asm__("$4") = first;
    register uint32_t a1 __asm__("$5") = second;
    register uint32_t a2 __asm__("$6") = third;
    __asm__ volatile("syscall" : "+r"(v0) : "r"(a0), "r"(a1), "r"(a2) : "$7", "memory");
    return v0;
}

void start(uint32_t number)
{
    system_call(CALL_EXIT, (uint32_t)guest_main(number), 0, 0);
}

void console_present(const uint32_t *pixels)
{
    system_call(CALL_PRESENT, (uint32_t)pixels, 0, 0);
}

void console_fill(uint32_t *words, uint32_t value, uint32_t count)
{
    system_call(CALL_FILL, (uint32_t)words, value, count);
}

void console_print_hex(uint32_t value)
{
    char line[9];
    for (int i = 0; i < 8; i++)
        line[i] = "0123456789abcdef"[value >> (28 - 4 * i) & 15];
    line[8] = '\n';
    system_call(CALL_WRITE, 1, (uint32_t)line, sizeof line);
}

uint32_t console_microseconds(void)
{
    return system_call(CALL_CLOCK, 0, 0, 0);
}

void console_flush_cache(const void *start, uint32_t size)
{
    system_call(CALL_CACHE_FLUSH, (uint32_t)start, size, 0);
}
