#include "base/array.h"

#include <string.h>

bool jp_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return true;
    size_t count = JP_MAX(wanted, *capacity + *capacity / 2 + 64 / item_size);
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        return false;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = count;
    return true;
}
