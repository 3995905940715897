#include "base/sized.h"

#include <string.h>

/* 0 where the first field cannot be a struct's size. */
static size_t size_of(const void *theirs)
{
    size_t size;
    memcpy(&size, theirs, sizeof size);
    return size >= sizeof size && size <= 4 * JP_KIB ? size : 0;
}

int jp_sized_read(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return 0;
    size_t size = size_of(theirs);
    if (size == 0)
        return JITPROF_EINVAL;
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return JITPROF_ENOTSUP;
    memcpy(ours, theirs, JP_MIN(size, our_size));
    return 0;
}

int jp_sized_write(void *theirs, const void *ours, size_t our_size)
{
    size_t size = theirs ? size_of(theirs) : 0;
    if (size == 0)
        return JITPROF_EINVAL;
    memset(theirs, 0, size);
    memcpy(theirs, ours, JP_MIN(size, our_size));
    memcpy(theirs, &size, sizeof size);
    return 0;
}
