/* All that a guest can ask of the console. Guests have no C library. */
#ifndef GUEST_CONSOLE_H
#define GUEST_CONSOLE_H

#include "../abi.h"

#include <stdint.h>

/* Keeps a function a function, as in a program that is built from many files. */
#define NOINLINE __attribute__((noinline))

/* Each guest defines this. `number` is from the emulator's command line, or 0. Returns the exit
 * status. */
int guest_main(uint32_t number);

void console_present(const uint32_t *pixels);
void console_fill(uint32_t *words, uint32_t value, uint32_t count);
void console_print_hex(uint32_t value);
uint32_t console_microseconds(void);

/* Call it after writing to memory that holds code. */
void console_flush_cache(const void *start, uint32_t size);

#endif
