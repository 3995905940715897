#include "announce/describe.h"

#include "announce/text.h"
#include "events/frames.h"
#include "events/tables.h"

#define KEY_DIGITS 16

static struct {
    char name[JITPROF_TEXT_LIMIT], module[JITPROF_TEXT_LIMIT], guest_arch[JITPROF_LABEL_LIMIT];
    struct jp_buffer lines, guest_rows, frames;
} scratch;

#define invalid(...) jp_fail(&jp_state.error, JITPROF_EINVAL, __VA_ARGS__)

static int check_guest(const struct jitprof_block *block)
{
    if ((block->guest_row_count && !block->guest_rows) ||
        (block->guest_code_size && !block->guest_code))
        return invalid("a block has a count of guest rows or guest code, but no pointer to them");
    uint64_t guest_size = 0, offset = 0;
    bool descends = false;
    for (size_t i = 0; i < block->guest_row_count; i++) {
        descends |= block->guest_rows[i].offset < offset;
        offset = block->guest_rows[i].offset;
        guest_size += block->guest_rows[i].guest_size;
    }
    if (descends || offset > block->size)
        return invalid("the offsets of a block's guest rows descend, or lie past its end");
    if (block->guest_row_count && block->guest_code_size && guest_size != block->guest_code_size)
        return invalid("a block has %zu bytes of guest code, but its rows add up to %zu",
                       block->guest_code_size, (size_t)guest_size);
    return 0;
}

static int check_lines(const struct jitprof_block *block)
{
    if (!block->lines || !block->lines[0].file)
        return invalid("a block's lines are NULL, or the first has no file");
    for (size_t i = 0; i < block->line_count; i++)
        if (block->lines[i].offset > block->size ||
            (i > 0 && block->lines[i].offset < block->lines[i - 1].offset))
            return invalid("the offsets of a block's lines descend, or lie past its end");
    return 0;
}

static int pack_frames(const struct jitprof_block *block)
{
    jp_buffer_clear(&scratch.frames);
    if (!block->frames)
        return invalid("a block has a count of frame rules, but no pointer to them");
    return jp_frames_pack(&scratch.frames, block->frames, block->frame_count, block->size,
                          &jp_state.error);
}

int jp_check_block(const struct jitprof_block *block)
{
    if (!block->start || !block->size || block->size > UINTPTR_MAX - (uintptr_t)block->start)
        return invalid("%zu bytes at %p cannot be a block", block->size, block->start);
    if (block->size > JITPROF_SIZE_LIMIT || block->guest_code_size > JITPROF_SIZE_LIMIT)
        return jp_fail(&jp_state.error, JITPROF_ELIMIT,
                       "the block at %p, or its guest code, is above the limit of %d bytes",
                       block->start, JITPROF_SIZE_LIMIT);
    if (block->kind > JITPROF_KIND_DISPATCHER ||
        block->flags & ~(uint64_t)(JITPROF_BLOCK_COLD | JITPROF_BLOCK_KEYED))
        return invalid("the block at %p has an unknown kind or flag", block->start);
    int status = block->guest_row_count || block->guest_code_size ? check_guest(block) : 0;
    if (status == 0 && block->line_count)
        status = check_lines(block);
    return status == 0 && block->frame_count ? pack_frames(block) : status;
}

static bool is_named(const struct jitprof_block *block)
{
    return block->name && *block->name;
}

static char *put_part(char *at, struct jp_span part)
{
    if (at > scratch.name)
        *at++ = '_';
    if (part.size)
        memmove(at, part.data, part.size);
    return at + part.size;
}

static struct jp_span name_of(const struct jitprof *handle, const struct jitprof_block *block)
{
    bool named = is_named(block), keyed = block->flags & JITPROF_BLOCK_KEYED;
    if (named && !keyed && !handle->prefix.size)
        return jp_clean(block->name, scratch.name, JITPROF_TEXT_LIMIT);
    char *at = scratch.name;
    /* A short prefix is copied at a fixed size, which needs no call. */
    if (handle->prefix.size <= 16)
        memcpy(at, handle->prefix.data, 16);
    else
        memcpy(at, handle->prefix.data, handle->prefix.size);
    at += handle->prefix.size;
    if (named) {
        size_t room = JITPROF_TEXT_LIMIT - handle->prefix.size - 1 - (keyed ? 1 + KEY_DIGITS : 0);
        at = put_part(at, jp_clean(block->name, at + 1, room));
    } else if (!keyed && !handle->prefix.size) {
        at = put_part(at, jp_span_of("guest"));
    }
    if (keyed)
        at = jp_write_hex(put_part(at, (struct jp_span){0}), block->key, KEY_DIGITS, 'A');
    else if (!named)
        at = jp_write_hex(put_part(at, (struct jp_span){0}), block->guest_pc, 8, 'A');
    return (struct jp_span){scratch.name, (size_t)(at - scratch.name)};
}

static bool has_guest_pc(const struct jitprof_block *block)
{
    if (block->guest_pc || block->guest_row_count || block->guest_code_size)
        return true;
    return block->kind == JITPROF_KIND_GUEST ||
           (!is_named(block) && !(block->flags & JITPROF_BLOCK_KEYED));
}

static bool pack_lines(const struct jitprof_block *block, struct jp_span *packed)
{
    /* Two, because each row is compared with the one before. */
    static char files[2][JITPROF_TEXT_LIMIT];
    jp_buffer_clear(&scratch.lines);
    struct jp_line previous = {0};
    const char *file = NULL;
    for (const struct jitprof_line *line = block->lines; line < block->lines + block->line_count;
         line++) {
        struct jp_line row = {.offset = line->offset, .line = line->line, .file = previous.file};
        if (line->file && line->file != file) {
            file = line->file;
            row.file = jp_clean(file, files[previous.file.data == files[0]], JITPROF_TEXT_LIMIT);
        }
        jp_line_put(&scratch.lines, &previous, row);
    }
    *packed = jp_buffer_span(&scratch.lines);
    return !scratch.lines.failed;
}

static bool pack_guest_rows(const struct jitprof_block *block, struct jp_span *packed)
{
    /* A copy that the compiler can keep in registers. */
    struct jp_buffer table = scratch.guest_rows;
    jp_buffer_clear(&table);
    struct jp_guest_row previous = {.guest_pc = block->guest_pc};
    const struct jitprof_guest_row *end = block->guest_rows + block->guest_row_count;
    for (const struct jitprof_guest_row *row = block->guest_rows; row < end; row++)
        jp_guest_row_put(&table, &previous,
                         (struct jp_guest_row){row->offset, row->guest_pc, row->guest_size});
    scratch.guest_rows = table;
    *packed = jp_buffer_span(&table);
    return !table.failed;
}

struct jp_span jp_module_of(const struct jitprof *handle, const char *module, char *room)
{
    return module ? jp_clean(module, room, JITPROF_TEXT_LIMIT) : handle->module;
}

int jp_describe_block(const struct jitprof *handle, const struct jitprof_block *block,
                      struct jp_code *code)
{
    _Static_assert((int)JITPROF_KIND_DISPATCHER == (int)JP_CODE_DISPATCHER, "kinds are the same");
    code->start = (uintptr_t)block->start;
    code->size = block->size;
    code->name = name_of(handle, block);
    code->source = handle->source;
    code->owner = handle->owner;
    code->flags = (has_guest_pc(block) ? JP_CODE_HAS_GUEST_PC : 0U) |
                  (block->flags & JITPROF_BLOCK_COLD ? JP_CODE_COLD : 0U);
    code->guest_pc = block->guest_pc;
    code->lateness = 0;
    code->kind = block->kind;
    code->tier = block->tier;
    code->module = jp_module_of(handle, block->module, scratch.module);
    code->guest_bytes = (struct jp_span){block->guest_code, block->guest_code_size};
    code->lines = code->guest_rows = code->guest_arch = code->frames = code->eh_frame =
        (struct jp_span){0};
    if (block->guest_code_size)
        code->guest_arch =
            block->guest_arch ? jp_clean(block->guest_arch, scratch.guest_arch, JITPROF_LABEL_LIMIT)
                              : handle->guest_arch;
    if ((block->line_count && !pack_lines(block, &code->lines)) ||
        (block->guest_row_count && !pack_guest_rows(block, &code->guest_rows)) ||
        (block->frame_count && pack_frames(block) != 0))
        return jp_fail_memory(&jp_state.error);
    if (block->frame_count)
        code->frames = jp_buffer_span(&scratch.frames);
    return 0;
}

void jp_describe_free(void)
{
    jp_buffer_free(&scratch.lines);
    jp_buffer_free(&scratch.guest_rows);
    jp_buffer_free(&scratch.frames);
}
