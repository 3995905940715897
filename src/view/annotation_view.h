/* Annotated code as text or JSON. */
#ifndef JP_VIEW_ANNOTATION_VIEW_H
#define JP_VIEW_ANNOTATION_VIEW_H

#include "base/buffer.h"
#include "profile/annotation.h"
#include "view/json.h"
#include "view/sources.h"

struct jp_annotation_view {
    const struct jp_annotator *annotator;
    struct jp_sources *sources; /* NULL leaves out the text of source lines */
    uint32_t counter;           /* that of the selection */
    size_t limit;               /* of blocks; 0 for all */
    bool unfolded;              /* text: list the cold parts of long blocks too */
    bool with_bytes;            /* text: show the bytes of decoded instructions too */
};

void jp_annotation_print(const struct jp_annotation_view *view,
                         const struct jp_selection *selection, FILE *out);

json_t *jp_annotation_json(const struct jp_annotation_view *view,
                           const struct jp_selection *selection);

/* Appends the bytes in hex, with a space between them. */
void jp_put_code_bytes(struct jp_buffer *out, struct jp_span bytes);

#endif
