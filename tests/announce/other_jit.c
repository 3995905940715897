/* Another JIT that speaks to GDB, with the strong definitions that GDB's manual asks for. Before
 * main, it gives the name "theirs" to an address, through an object file that the test has made. */
#include <stdint.h>
#include <stdio.h>

struct entry {
    struct entry *next, *previous;
    const char *image;
    uint64_t size;
};

struct {
    uint32_t version, action;
    struct entry *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((noinline)) void __jit_debug_register_code(void)
{
    __asm__ __volatile__("");
}

__attribute__((constructor)) static void announce(void)
{
    static char image[65536];
    static struct entry entry = {.image = image};
    FILE *file = fopen("theirs.elf", "rb");
    entry.size = fread(image, 1, sizeof image, file);
    fclose(file);
    entry.next = __jit_debug_descriptor.first;
    if (entry.next)
        entry.next->previous = &entry;
    __jit_debug_descriptor.first = __jit_debug_descriptor.relevant = &entry;
    __jit_debug_descriptor.action = 1;
    __jit_debug_register_code();
}
