/* Each fault that the checker knows, with what it does to other programs and how to cure it. */
#ifndef JP_IMPORT_CHECK_FAULTS_H
#define JP_IMPORT_CHECK_FAULTS_H

#include "base/util.h"

enum jp_fault {
    JP_FAULT_EMPTY,
    /* Of a jitdump. */
    JP_FAULT_HEADER_CUT,
    JP_FAULT_VERSION,
    JP_FAULT_HEADER_SIZE,
    JP_FAULT_FLAGS,
    JP_FAULT_FILE_NAME,
    JP_FAULT_CORRUPT,
    JP_FAULT_TORN,
    JP_FAULT_ZERO_HOLE,
    JP_FAULT_ZERO_TAIL,
    JP_FAULT_EARLY_END,
    JP_FAULT_UNKNOWN_RECORD,
    JP_FAULT_CLOCK,
    JP_FAULT_DOUBTFUL_CLOCK,
    JP_FAULT_TIME_ORDER,
    JP_FAULT_DUPLICATE_INDEX,
    JP_FAULT_LOAD_SIZE,
    JP_FAULT_NO_CODE,
    JP_FAULT_LOAD_NAME,
    JP_FAULT_LOAD_OVERLAP,
    JP_FAULT_MOVE,
    JP_FAULT_STRAY_RECORD,
    JP_FAULT_LINES_GARBLED,
    JP_FAULT_LINES_SHIFTED,
    JP_FAULT_LINES_OUTSIDE,
    JP_FAULT_LINES_DESCENDING,
    JP_FAULT_LINES_OPEN_END,
    JP_FAULT_LINES_DITTO,
    JP_FAULT_UNWIND_LAYOUT,
    JP_FAULT_UNWIND_UNMAPPED,
    JP_FAULT_UNWIND_OVERLAP,
    JP_FAULT_UNWIND_COVERED,
    /* Of a perf map. */
    JP_FAULT_BAD_LINE,
    JP_FAULT_SPACING,
    JP_FAULT_NULS,
    JP_FAULT_FILLER,
    JP_FAULT_UNENDED_LINE,
    JP_FAULT_CARRIAGE_RETURN,
    JP_FAULT_SHORT_NAME,
    JP_FAULT_ENCODING,
    JP_FAULT_RANGE,
    JP_FAULT_MAP_OVERLAP,
    JP_FAULT_EMPTIED,
    JP_FAULTS
};

struct jp_fault_text {
    bool is_error; /* perf or samply loses data or shows wrong names; otherwise a warning */
    const char *title, *effect, *cure;
};

extern const struct jp_fault_text jp_fault_texts[JP_FAULTS];

#endif
