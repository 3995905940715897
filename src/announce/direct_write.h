/* The write system call, in line. Unlike write(), it is no point of cancellation, and it saves a
 * return, which the CPU mispredicts after the kernel has run. Gives a count, or minus an errno. */
#ifndef JP_ANNOUNCE_DIRECT_WRITE_H
#define JP_ANNOUNCE_DIRECT_WRITE_H

#include "base/util.h"

#include <sys/syscall.h>

JP_ALWAYS_INLINE long jp_direct_write(long fd, const void *bytes, size_t size)
{
#if defined(__x86_64__)
    long result = SYS_write;
    __asm__ __volatile__("syscall"
                         : "+a"(result)
                         : "D"(fd), "S"(bytes), "d"(size)
                         : "rcx", "r11", "memory");
#else
    register long result __asm__("x0") = fd;
    register const void *x1 __asm__("x1") = bytes;
    register size_t x2 __asm__("x2") = size;
    register long x8 __asm__("x8") = SYS_write;
    __asm__ __volatile__("svc #0" : "+r"(result) : "r"(x1), "r"(x2), "r"(x8) : "memory");
#endif
    return result;
}

#endif
