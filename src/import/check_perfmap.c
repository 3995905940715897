#include "import/check.h"

#include "base/must.h"
#include "base/ranges.h"
#include "events/perfmap.h"
#include "import/block_names.h"
#include "import/perfmap.h"

#include <inttypes.h>

/* No block is this large, but an end address that was written as a size mostly is. */
#define SIZE_LIMIT (UINT64_C(1) << 32)

struct entry {
    uint64_t line;
    uint64_t name; /* its hash */
};

struct checker {
    struct jp_check *check;
    struct jp_perfmap_line line;
    uint64_t number; /* of that line */
    JP_ARRAY(struct entry) entries;
    struct jp_ranges ranges; /* the values are indexes of entries, plus one */
};

#define REPORT(checker, fault, ...) \
    jp_check_report((checker)->check, fault, (checker)->line.offset, (checker)->number, __VA_ARGS__)

static void check_filler(struct checker *checker, bool is_last)
{
    struct jp_perfmap_filler filler = checker->line.filler;
    uint64_t offset = checker->line.offset - filler.size, number = checker->number;
    checker->number += filler.newlines;
    bool spoils_line = filler.touches_line && !is_last;
    if (spoils_line && filler.nuls)
        jp_check_report(checker->check, JP_FAULT_NULS, offset, checker->number,
                        "%" PRIu64 " come before it", filler.nuls);
    else if (spoils_line)
        REPORT(checker, JP_FAULT_SPACING, "it starts with white space");
    else if (filler.size)
        jp_check_report(checker->check, JP_FAULT_FILLER, offset, number, "%" PRIu64 " byte%s",
                        filler.size, filler.size == 1 ? "" : "s");
    if (checker->line.has_mark)
        jp_check_report(checker->check, JP_FAULT_SPACING, 0, 1, "it starts with a byte order mark");
}

static void check_form(struct checker *checker, const struct jp_code *code)
{
    struct jp_span text = checker->line.text;
    struct jp_span numbers = jp_span_head(text, (size_t)(code->name.data - text.data));
    bool has_return = jp_span_ends(text, "\r");
    if (memchr(numbers.data, '\t', numbers.size) ||
        memmem(numbers.data, (size_t)(jp_span_trim(numbers).size), "  ", 2))
        REPORT(checker, JP_FAULT_SPACING, "\"%.*s\"", JP_NAME_ARGS(text));
    if (memchr(text.data, '\0', text.size))
        REPORT(checker, JP_FAULT_NULS, "one follows \"%.*s\"", JP_NAME_ARGS(code->name));
    if (has_return)
        REPORT(checker, JP_FAULT_CARRIAGE_RETURN, "\"%.*s\"", JP_NAME_ARGS(code->name));
    if (text.size - numbers.size < JP_PERFMAP_SHORTEST_NAME)
        REPORT(checker, JP_FAULT_SHORT_NAME, "\"%.*s\"", JP_NAME_ARGS(code->name));
}

static void check_range(struct checker *checker, const struct jp_code *code)
{
    if (code->size == 0 || code->start == 0 || code->size >= SIZE_LIMIT) {
        REPORT(checker, JP_FAULT_RANGE, "\"%.*s\" has %#" PRIx64 " bytes at %#" PRIx64,
               JP_NAME_ARGS(code->name), code->size, code->start);
        return;
    }
    JP_PUSH(&checker->entries, (struct entry){checker->number, jp_hash(code->name)});
    struct jp_range range = {code->start, jp_range_end(code->start, code->size),
                             (void *)(uintptr_t)checker->entries.count};
    for (const struct jp_range *old = jp_ranges_overlap(&checker->ranges, range.start, range.end);
         old && old->start < range.end; old = jp_ranges_next(&checker->ranges, old->end)) {
        const struct entry *other = &checker->entries.items[(uintptr_t)old->value - 1];
        if (other->name != JP_LAST(&checker->entries).name) {
            REPORT(checker, JP_FAULT_MAP_OVERLAP, "\"%.*s\" at %#" PRIx64 " overlaps line %" PRIu64,
                   JP_NAME_ARGS(code->name), code->start, other->line);
            break;
        }
    }
    jp_must(range.start == range.end || jp_ranges_cover(&checker->ranges, range));
}

static void check_line(struct checker *checker, bool is_last)
{
    struct jp_span text = checker->line.text;
    struct jp_code code;
    bool is_sound = jp_perfmap_parse(text, &code);
    if (!jp_is_utf8(text))
        REPORT(checker, JP_FAULT_ENCODING, "\"%.*s\"", JP_NAME_ARGS(text));
    if (checker->line.end == '\r')
        REPORT(checker, JP_FAULT_BAD_LINE, "\"%.*s\" ends with a CR alone", JP_NAME_ARGS(text));
    else if (is_last && !checker->line.end)
        REPORT(checker, JP_FAULT_UNENDED_LINE, "\"%.*s\"", JP_NAME_ARGS(text));
    else if (!is_sound)
        REPORT(checker, JP_FAULT_BAD_LINE, "\"%.*s\"", JP_NAME_ARGS(text));
    if (is_sound && checker->line.offset == 0 && jp_follows_flush(code.name))
        REPORT(checker, JP_FAULT_EMPTIED, "it starts with \"%.*s\", not with dynarmic's stubs",
               JP_NAME_ARGS(code.name));
    if (is_sound) {
        check_form(checker, &code);
        check_range(checker, &code);
    }
}

int jp_check_perfmap(struct jp_check *check, const struct jp_input *input, struct jp_error *error)
{
    struct checker checker = {.check = check, .number = 1};
    struct jp_stream stream = jp_stream_of(input->fd);
    for (; jp_perfmap_next(&stream, true, &checker.line); checker.number += checker.line.end != 0) {
        check_filler(&checker, false);
        check_line(&checker, checker.line.text.size < JP_PERFMAP_LINE_LIMIT);
    }
    check_filler(&checker, true);
    check->summary = jp_format("a perf map with %zu block%s", checker.entries.count,
                               checker.entries.count == 1 ? "" : "s");
    free(checker.entries.items);
    jp_ranges_free(&checker.ranges);
    jp_stream_free(&stream);
    errno = stream.failure;
    return stream.failure ? jp_fail_errno(error, "cannot read %s", input->path) : 0;
}
