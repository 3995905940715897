#include "base/radix.h"

#include <stdlib.h>
#include <string.h>

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)

struct list {
    char *items;
    size_t count, item_size, key_offset, key_size;
};

static inline uint64_t key_at(const struct list *list, size_t index)
{
    const void *key = list->items + index * list->item_size + list->key_offset;
    return list->key_size == sizeof(uint64_t) ? *(const uint64_t *)key : *(const uint32_t *)key;
}

/* The bits in which keys differ, or 0 if the list is in order. */
static uint64_t bits_to_sort_by(const struct list *list)
{
    uint64_t varying = 0;
    bool in_order = true;
    for (size_t i = 1; i < list->count; i++) {
        varying |= key_at(list, i - 1) ^ key_at(list, i);
        in_order &= key_at(list, i - 1) <= key_at(list, i);
    }
    return in_order ? 0 : varying;
}

static void distribute(const struct list *list, unsigned shift, char *sorted)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < list->count; i++)
        next[(key_at(list, i) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < list->count; i++)
        memcpy(sorted + next[(key_at(list, i) >> shift) % DIGITS]++ * list->item_size,
               list->items + i * list->item_size, list->item_size);
}

bool jp_radix_sort(void *items, size_t count, size_t item_size, size_t key_offset, size_t key_size)
{
    struct list list = {items, count, item_size, key_offset, key_size};
    uint64_t varying = bits_to_sort_by(&list);
    if (!varying)
        return true;
    char *spare = malloc(count * item_size);
    if (!spare)
        return false;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        char *sorted = list.items == spare ? items : spare;
        distribute(&list, shift, sorted);
        list.items = sorted;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    if (list.items == spare)
        memcpy(items, spare, count * item_size);
    free(spare);
    return true;
}
