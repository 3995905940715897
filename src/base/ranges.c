#include "base/ranges.h"

#include <string.h>

enum {
    PAGE_RANGES = 128
};

struct page {
    size_t count; /* never 0 */
    struct jp_range items[PAGE_RANGES];
};

struct jp_ranges_entry {
    uint64_t end; /* of the page's last range, kept here so that a search touches one page */
    struct page *page;
};

/* The page of the lowest range that ends above `address`; the page count if there is none. */
static size_t page_after(const struct jp_ranges *ranges, uint64_t address)
{
    if (ranges->pages.count == 0 || address >= JP_LAST(&ranges->pages).end)
        return ranges->pages.count;
    return JP_COUNT_BELOW(&ranges->pages, end, address + 1);
}

static size_t slot_after(const struct page *page, uint64_t address)
{
    if (address >= JP_LAST(page).end)
        return page->count;
    return JP_COUNT_BELOW(page, end, address + 1);
}

static void note_end(struct jp_ranges *ranges, size_t index)
{
    struct jp_ranges_entry *entry = &ranges->pages.items[index];
    entry->end = JP_LAST(entry->page).end;
}

struct jp_range *jp_ranges_next(const struct jp_ranges *ranges, uint64_t address)
{
    size_t index = page_after(ranges, address);
    if (index == ranges->pages.count)
        return NULL;
    struct page *page = ranges->pages.items[index].page;
    return &page->items[slot_after(page, address)];
}

static bool add_page(struct jp_ranges *ranges, size_t index, const struct jp_range *items,
                     size_t count)
{
    struct page *page = malloc(sizeof *page);
    if (!page || !JP_TRY_RESERVE(&ranges->pages, ranges->pages.count + 1)) {
        free(page);
        return false;
    }
    page->count = count;
    memcpy(page->items, items, count * sizeof *items);
    struct jp_ranges_entry *entry = &ranges->pages.items[index];
    memmove(entry + 1, entry, (ranges->pages.count++ - index) * sizeof *entry);
    entry->page = page;
    note_end(ranges, index);
    return true;
}

static void drop_page(struct jp_ranges *ranges, size_t index)
{
    struct jp_ranges_entry *entry = &ranges->pages.items[index];
    free(entry->page);
    memmove(entry, entry + 1, (--ranges->pages.count - index) * sizeof *entry);
}

bool jp_ranges_append(struct jp_ranges *ranges, uint64_t start, uint64_t end, void *value)
{
    if (ranges->recent >= ranges->pages.count)
        return false;
    struct jp_ranges_entry *entry = &ranges->pages.items[ranges->recent];
    if (start < entry->end || entry->page->count == PAGE_RANGES ||
        (entry != &JP_LAST(&ranges->pages) && end > entry[1].page->items[0].start))
        return false;
    entry->page->items[entry->page->count++] = (struct jp_range){start, end, value};
    entry->end = end;
    ranges->count++;
    return true;
}

/* Whether the range lies between two pages, and nearer to the lower. */
static bool continues_page_before(const struct jp_ranges *ranges, size_t index,
                                  struct jp_range range)
{
    uint64_t above = ranges->pages.items[index].page->items[0].start;
    return index > 0 && range.end <= above &&
           range.start - ranges->pages.items[index - 1].end < above - range.end;
}

bool jp_ranges_insert(struct jp_ranges *ranges, struct jp_range range)
{
    size_t index = page_after(ranges, range.start);
    /* Between two pages it joins the lower, so that a run of ranges is appended there too. */
    ranges->recent = index - 1;
    if (jp_ranges_append(ranges, range.start, range.end, range.value))
        return true;
    if (index == ranges->pages.count || continues_page_before(ranges, index, range)) {
        bool added = add_page(ranges, ranges->recent = index, &range, 1);
        ranges->count += added;
        return added;
    }
    struct page *page = ranges->pages.items[index].page;
    if (page->count == PAGE_RANGES) {
        if (!add_page(ranges, index + 1, page->items + PAGE_RANGES / 2, PAGE_RANGES / 2))
            return false;
        page->count = PAGE_RANGES / 2;
        note_end(ranges, index);
        if (range.start >= JP_LAST(page).end)
            page = ranges->pages.items[++index].page;
    }
    size_t slot = slot_after(page, range.start);
    if (slot < page->count)
        memmove(&page->items[slot + 1], &page->items[slot], (page->count - slot) * sizeof range);
    page->items[slot] = range;
    page->count++;
    ranges->count++;
    note_end(ranges, index);
    return true;
}

/* Joins a page with the next if both are sparse, so that memory follows the number of ranges. */
static void join_if_sparse(struct jp_ranges *ranges, size_t index)
{
    if (index + 1 >= ranges->pages.count)
        return;
    struct page *page = ranges->pages.items[index].page;
    const struct page *next = ranges->pages.items[index + 1].page;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a sweep has dropped the pages that it freed */
    if (page->count + next->count > PAGE_RANGES / 2)
        return;
    memcpy(page->items + page->count, next->items, next->count * sizeof *next->items);
    page->count += next->count;
    note_end(ranges, index);
    drop_page(ranges, index + 1);
}

void jp_ranges_erase(struct jp_ranges *ranges, uint64_t address)
{
    size_t index = page_after(ranges, address);
    struct page *page = ranges->pages.items[index].page;
    size_t slot = slot_after(page, address);
    ranges->count--;
    if (--page->count == 0) {
        drop_page(ranges, index);
        return;
    }
    memmove(&page->items[slot], &page->items[slot + 1], (page->count - slot) * sizeof *page->items);
    note_end(ranges, index);
    join_if_sparse(ranges, index);
    if (index > 0)
        join_if_sparse(ranges, index - 1);
}

void jp_ranges_sweep(struct jp_ranges *ranges, uint64_t start, uint64_t end,
                     bool (*erases)(void *context, const struct jp_range *range), void *context)
{
    size_t first = page_after(ranges, start), index = first, kept_pages = first;
    for (; index < ranges->pages.count && ranges->pages.items[index].page->items[0].start < end;
         index++) {
        struct page *page = ranges->pages.items[index].page;
        size_t slot = slot_after(page, start), kept = slot;
        for (; slot < page->count && page->items[slot].start < end; slot++)
            if (!erases(context, &page->items[slot]))
                page->items[kept++] = page->items[slot];
        if (kept < slot)
            memmove(page->items + kept, page->items + slot,
                    (page->count - slot) * sizeof *page->items);
        ranges->count -= slot - kept;
        page->count -= slot - kept;
        if (page->count)
            ranges->pages.items[kept_pages++] = (struct jp_ranges_entry){JP_LAST(page).end, page};
        else
            free(page);
    }
    if (index == first)
        return;
    if (kept_pages < index)
        memmove(ranges->pages.items + kept_pages, ranges->pages.items + index,
                (ranges->pages.count - index) * sizeof *ranges->pages.items);
    ranges->pages.count -= index - kept_pages;
    for (size_t at = kept_pages; at-- > (first ? first - 1 : 0);)
        join_if_sparse(ranges, at);
}

bool jp_ranges_cover(struct jp_ranges *ranges, struct jp_range range)
{
    if (range.start >= range.end)
        return true;
    for (const struct jp_range *old; (old = jp_ranges_overlap(ranges, range.start, range.end));) {
        struct jp_range below = {old->start, range.start, old->value};
        struct jp_range above = {range.end, old->end, old->value};
        jp_ranges_erase(ranges, old->start);
        if ((below.start < below.end && !jp_ranges_insert(ranges, below)) ||
            (above.start < above.end && !jp_ranges_insert(ranges, above)))
            return false;
    }
    return !range.value || jp_ranges_insert(ranges, range);
}

void jp_ranges_free(struct jp_ranges *ranges)
{
    JP_EACH (entry, &ranges->pages)
        free(entry->page);
    free(ranges->pages.items);
    *ranges = (struct jp_ranges){0};
}
