/* process_vm_readv promises a partial copy only between the items of its list, so a range that may
 * run into unmapped memory is listed page by page. A signal handler may use this. */
#ifndef JP_BASE_PAGES_H
#define JP_BASE_PAGES_H

#include "base/util.h"

#include <sys/uio.h>

#define JP_SMALLEST_PAGE 4096
#define JP_PAGE_LIST_LIMIT 17 /* 64 KiB at any alignment */

JP_ALWAYS_INLINE size_t jp_list_pages(struct iovec pages[JP_PAGE_LIST_LIMIT], uint64_t address,
                                      size_t size)
{
    size_t count = 0;
    for (; size > 0 && count < JP_PAGE_LIST_LIMIT; count++) {
        size_t part = JP_MIN(size, JP_SMALLEST_PAGE - address % JP_SMALLEST_PAGE);
        pages[count].iov_base = (void *)address;
        pages[count].iov_len = part;
        address += part;
        size -= part;
    }
    return count;
}

#endif
