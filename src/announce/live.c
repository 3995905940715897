#include "announce/live.h"

#include "announce/outputs.h"
#include "events/layout.h"

struct block {
    uint32_t owner;
    uint32_t size;
    char packed[]; /* as `layout` has it, without the zeros at the end */
};

static struct jp_buffer scratch;

/* The rarer a field, the later it comes. */
JP_ALWAYS_INLINE void layout(struct jp_codec *codec, uint64_t *serial, struct jp_code *code)
{
    jp_field_u64(codec, serial);
    jp_field_span(codec, &code->name);
    jp_field_u32(codec, &code->flags);
    jp_field_u64(codec, &code->guest_pc);
    jp_field_span(codec, &code->module);
    jp_field_u32(codec, &code->kind);
    jp_field_u32(codec, &code->tier);
    jp_field_span(codec, &code->guest_rows);
    jp_field_span(codec, &code->guest_bytes);
    jp_field_span(codec, &code->guest_arch);
    jp_field_span(codec, &code->frames);
    jp_field_span(codec, &code->lines);
    jp_field_u32(codec, &code->source);
}

static struct block *pack(uint64_t serial, const struct jp_code *code)
{
    struct jp_codec measure = {.mode = JP_MEASURE};
    layout(&measure, &serial, (struct jp_code *)code);
    char *room = jp_buffer_room(&scratch, measure.bound);
    if (!room)
        return NULL;
    struct jp_codec write = {.mode = JP_WRITE, .next = room, .end = room};
    layout(&write, &serial, (struct jp_code *)code);
    size_t size = (size_t)(write.end - room);
    struct block *block = size <= UINT32_MAX ? malloc(sizeof *block + size) : NULL;
    if (block) {
        *block = (struct block){code->owner, (uint32_t)size};
        memcpy(block->packed, room, size);
    }
    return block;
}

static struct jp_cursor fields_of(const struct block *block)
{
    return jp_cursor_of((struct jp_span){block->packed, block->size});
}

uint64_t jp_live_read(const struct jp_range *block, struct jp_code *code)
{
    const struct block *stored = block->value;
    *code = (struct jp_code){
        .start = block->start, .size = block->end - block->start, .owner = stored->owner};
    uint64_t serial;
    struct jp_cursor fields = fields_of(stored);
    layout(&(struct jp_codec){.mode = JP_READ, .in = &fields}, &serial, code);
    return serial;
}

/* An `owner` of 0 stands for all. */
static bool retire_if_owned(void *owner, const struct jp_range *range)
{
    struct block *block = range->value;
    if (*(uint32_t *)owner && *(uint32_t *)owner != block->owner)
        return false;
    struct jp_cursor fields = fields_of(block);
    jp_outputs_retire(JP_ALL_OUTPUTS, range->start, jp_read_varint(&fields));
    free(block);
    return true;
}

void jp_live_withdraw(uint64_t start, uint64_t size, uint32_t owner)
{
    jp_outputs_tell(&(struct jp_event){.type = JP_EVENT_REMOVE, .remove = {start, size, owner}});
    jp_ranges_sweep(&jp_state.live, start, start + size, retire_if_owned, &owner);
    jp_outputs_flush(JP_ALL_OUTPUTS);
}

static bool place(struct block *block, uint64_t start, uint64_t size)
{
    jp_ranges_sweep(&jp_state.live, start, start + size, retire_if_owned, &(uint32_t){0});
    if (block && jp_ranges_insert(&jp_state.live, (struct jp_range){start, start + size, block}))
        return true;
    free(block);
    return false;
}

uint64_t jp_live_add(const struct jp_code *code)
{
    uint64_t serial = ++jp_state.serial;
    return place(pack(serial, code), code->start, code->size) ? serial : 0;
}

const struct jp_range *jp_live_move(const struct jp_range *block, uint64_t to)
{
    struct jp_range old = *block;
    jp_ranges_erase(&jp_state.live, old.start);
    return place(old.value, to, old.end - old.start) ? jp_ranges_find(&jp_state.live, to) : NULL;
}

void jp_live_clear(void)
{
    jp_ranges_sweep(&jp_state.live, 0, UINT64_MAX, retire_if_owned, &(uint32_t){0});
    jp_ranges_free(&jp_state.live);
    jp_buffer_free(&scratch);
}
