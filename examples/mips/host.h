/* What the emulator needs from its host, besides libc. */
#ifndef MIPS_HOST_H
#define MIPS_HOST_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Prints the message and exits with status 1. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory for free(); never NULL. */
void *allocate(size_t count, size_t size);

uint64_t nanoseconds(clockid_t clock);

#endif
