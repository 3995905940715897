/* The made-up games console, as both the emulator and its guests see it. */
#ifndef MIPS_ABI_H
#define MIPS_ABI_H

#define RAM_SIZE 0x02000000U
#define RAM_MIRROR 0xa0000000U /* the same memory again, for data only */

/* Pixels are 32 bits: 0x00RRGGBB. */
#define SCREEN_WIDTH 320
#define SCREEN_HEIGHT 200

/* The number goes in $v0 and the arguments in $a0 to $a2. The result comes back in $v0. The calls
 * that Linux has too are numbered as there, so other emulators can run a guest that draws nothing.
 */
enum system_call {
    CALL_PRESENT = 1,        /* (pixels): ends a frame */
    CALL_FILL = 2,           /* (address, word, count of words) */
    CALL_CLOCK = 3,          /* returns microseconds of host CPU time */
    CALL_EXIT = 4001,        /* (status) */
    CALL_WRITE = 4004,       /* (1, address, size): to standard output */
    CALL_CACHE_FLUSH = 4147, /* (address, size): code there was overwritten */
};

#endif
