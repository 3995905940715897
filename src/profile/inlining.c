#include "profile/inlining.h"

/* How many functions may start between a function and a later position in it. */
#define NESTED_LIMIT 4096

static uint64_t position_of(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

static uint32_t intern(struct jp_inlining *inlining, struct jp_span text)
{
    uint32_t id = jp_strings_intern(&inlining->strings, text);
    jp_must(id != JP_NONE);
    return id;
}

void jp_inlining_learn(struct jp_inlining *inlining, const struct jp_code *code,
                       const struct jp_block_facts *facts, uint64_t ordinal)
{
    if (!code->lines.size || !facts->module.size || !jp_span_is(facts->tier, "baseline"))
        return;
    struct jp_script_function function = {.start = position_of(facts->line, facts->column),
                                          .file = intern(inlining, facts->module),
                                          .name = intern(inlining, facts->function),
                                          .ordinal = ordinal};
    struct jp_cursor table = jp_cursor_of(code->lines);
    uint64_t first = UINT64_MAX;
    for (struct jp_line row = {0}; jp_line_next(&table, &row);) {
        first = row.line ? JP_MIN(first, position_of(row.line, row.column)) : first;
        function.last = JP_MAX(function.last, position_of(row.line, row.column));
    }
    if (facts->column == 0) /* another function may precede it on its line */
        function.start = first;
    JP_PUSH(&inlining->functions, function);
}

/* By file, then by start, the outer of two first. */
static int compare_functions(const void *left, const void *right)
{
    const struct jp_script_function *a = left, *b = right;
    if (a->file != b->file)
        return JP_ORDER(a->file, b->file);
    return a->start != b->start ? JP_ORDER(a->start, b->start) : JP_ORDER(b->last, a->last);
}

/* How many functions sort before the position. */
static size_t count_before(const struct jp_inlining *inlining, uint32_t file, uint64_t position)
{
    struct jp_script_function key = {.file = file, .start = position};
    size_t low = 0;
    for (size_t high = inlining->functions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_functions(&inlining->functions.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct jp_span jp_inlining_find(struct jp_inlining *inlining, const struct jp_block_facts *facts,
                                struct jp_line position)
{
    if (!position.line || !facts->line || jp_span_is(facts->tier, "baseline"))
        return (struct jp_span){0};
    if (!inlining->is_sorted)
        JP_SORT(&inlining->functions, compare_functions);
    inlining->is_sorted = true;

    uint32_t file = intern(inlining, position.file);
    uint64_t wanted = position_of(position.line, position.column);
    uint64_t own_start = jp_span_equal(position.file, facts->module)
                             ? position_of(facts->line, facts->column)
                             : UINT64_MAX;
    size_t after = count_before(inlining, file, wanted);
    for (size_t i = after; i > 0 && after - i < NESTED_LIMIT; i--) {
        struct jp_script_function *function = &inlining->functions.items[i - 1];
        /* One that starts before the block's own function may merely enclose it. */
        if (function->file != file || (function->start < own_start && own_start <= wanted))
            break;
        if (wanted <= function->last) {
            function->was_used = true;
            return jp_strings_get(&inlining->strings, function->name);
        }
    }
    return (struct jp_span){0};
}

bool jp_lies_outside(const struct jp_block_facts *facts, struct jp_line position)
{
    return facts->line && facts->module.size &&
           (!jp_span_equal(position.file, facts->module) || position.line < facts->line);
}

void jp_inlining_free(struct jp_inlining *inlining)
{
    jp_strings_free(&inlining->strings);
    JP_ARRAY_FREE(&inlining->functions);
}
