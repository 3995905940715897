#include "view/export.h"

#include "events/perfmap.h"
#include "view/text.h"

#include <inttypes.h>

void jp_export_perfmap(const struct jp_occupancy *occupancy, struct jp_buffer *out)
{
    JP_EACH (block, &occupancy->list) {
        struct jp_span name = block->is_ambiguous ? jp_span_of("[ambiguous]")
                                                  : jp_strings_get(&occupancy->names, block->name);
        jp_put_format(out, "%" PRIx64 " %" PRIx64 " ", block->start, block->size);
        jp_put_printable(out, name);
        for (size_t size = name.size; size < JP_PERFMAP_SHORTEST_NAME; size++)
            jp_put_text(out, "_");
        jp_put_text(out, "\n");
    }
}
