#include "loops.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA_SIZE 4096

__asm__(".text\n.balign 128\n.globl native_loops\n.type native_loops, %function\n"
        "native_loops:\n.cfi_startproc\n"
#if defined(__x86_64__)
        ".fill 20, 1, 0x90\n"
        "1: movb $1, (%rdi)\n add %rdx, %rdi\n dec %rsi\n jnz 1b\n ret\n"
        ".balign 64\n"
        "2: dec %rdi\n jnz 2b\n ret\n"
#else
        "nop\n nop\n nop\n nop\n nop\n"
        "1: strb wzr, [x0]\n add x0, x0, x2\n subs x1, x1, 1\n b.ne 1b\n ret\n"
        ".balign 64\n"
        "2: subs x0, x0, 1\n b.ne 2b\n ret\n"
#endif
        ".balign 128\n.cfi_endproc\n.size native_loops, 128\n");

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static char *map(size_t size, int protection)
{
    char *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    return memory;
}

const char *generate_loops(void)
{
    char *arena = map(ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (size_t at = 0; at < ARENA_SIZE; at += LOOPS_SIZE)
        memcpy(arena + at, native_loops, LOOPS_SIZE);
    __builtin___clear_cache(arena, arena + ARENA_SIZE);
    return arena;
}

char *fresh_pages(size_t count)
{
    char *pages = map(count * page_size(), PROT_READ | PROT_WRITE);
    madvise(pages, count * page_size(), MADV_NOHUGEPAGE);
    return pages;
}

__attribute__((no_sanitize("undefined"))) void touch_pages(const char *loops, char *pages,
                                                           size_t count)
{
    /* Running it must not cause a fault of its own. */
    (void)*(const volatile char *)loops;
    ((void (*)(char *, size_t, size_t))(uintptr_t)loops)(pages, count, page_size());
}

void free_pages(char *pages, size_t count)
{
    munmap(pages, count * page_size());
}

void fault(const char *loops, size_t count)
{
    char *pages = fresh_pages(count);
    touch_pages(loops, pages, count);
    free_pages(pages, count);
}

__attribute__((no_sanitize("undefined"))) void turn(const char *loops, size_t turns)
{
    (void)*(const volatile char *)loops;
    ((void (*)(size_t))(uintptr_t)(loops + SPIN_OFFSET))(turns);
}

void spin(const char *loops, unsigned milliseconds)
{
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + milliseconds * JP_MILLISECOND;
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < end)
        turn(loops, 200000);
}
