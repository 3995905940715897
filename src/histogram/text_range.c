#include "base/util.h"

#include <jitprof/histogram.h>
#include <link.h>

struct extent {
    uintptr_t start, end;
};

/* The program comes first. */
static int measure_first(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct extent *text = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            text->start = JP_MIN(text->start, object->dlpi_addr + segment->p_vaddr);
            text->end = JP_MAX(text->end, object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        }
    }
    return 1;
}

int jitprof_histogram_text_range(uintptr_t *start, size_t *size)
{
    if (!start || !size)
        return JITPROF_EINVAL;
    struct extent text = {UINTPTR_MAX, 0};
    dl_iterate_phdr(measure_first, &text);
    if (text.end == 0)
        return JITPROF_ENOENT;
    *start = text.start;
    *size = text.end - text.start;
    return 0;
}
