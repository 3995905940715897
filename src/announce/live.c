#include "announce/live.h"

#include "announce/outputs.h"
#include "announce/pile.h"
#include "events/layout.h"

struct __attribute__((packed)) block {
    uint32_t owner;
    uint32_t size; /* of the fields */
    char fields[]; /* as `layout` has them, without the zeros at the end */
};

/* Retired blocks stay in the pile until they take up a third of it. */
static struct jp_pile pile;
static size_t live_size;

#define SLACK (64 * JP_KIB)

static size_t size_of(const struct block *block)
{
    return sizeof *block + block->size;
}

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
    struct block *block = measure.bound <= UINT32_MAX
                              ? (struct block *)jp_pile_room(&pile, sizeof *block + measure.bound)
                              : NULL;
    if (!block)
        return NULL;
    struct jp_codec write = {.mode = JP_WRITE, .next = block->fields, .end = block->fields};
    layout(&write, &serial, (struct jp_code *)code);
    *block = (struct block){code->owner, (uint32_t)(write.end - block->fields)};
    jp_pile_keep(&pile, size_of(block));
    live_size += size_of(block);
    return block;
}

static bool copy_to(void *room, const struct jp_range *range)
{
    struct jp_pile *fresh = room;
    size_t size = size_of(range->value);
    ((struct jp_range *)range)->value = memcpy(fresh->next, range->value, size);
    jp_pile_keep(fresh, size);
    return false;
}

static void drop_retired(void)
{
    struct jp_pile fresh = {0};
    if (pile.size <= live_size + live_size / 2 + SLACK || !jp_pile_grow(&fresh, live_size))
        return;
    jp_ranges_sweep(&jp_state.live, 0, UINT64_MAX, copy_to, &fresh);
    jp_pile_free(&pile);
    pile = fresh;
}

static struct jp_cursor fields_of(const struct block *block)
{
    return jp_cursor_of((struct jp_span){block->fields, block->size});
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
    if (jp_state.on & JP_WANT_RETIREMENTS)
        jp_outputs_retire(JP_WANT_RETIREMENTS, range->start, jp_read_varint(&fields));
    live_size -= size_of(block);
    return true;
}

void jp_live_withdraw(uint64_t start, uint64_t size, uint32_t owner)
{
    jp_outputs_tell(&(struct jp_event){.type = JP_EVENT_REMOVE, .remove = {start, size, owner}});
    jp_ranges_sweep(&jp_state.live, start, start + size, retire_if_owned, &owner);
    drop_retired();
    jp_outputs_flush(JP_ALL_OUTPUTS);
}

JP_ALWAYS_INLINE bool place(struct block *block, uint64_t start, uint64_t size)
{
    if (jp_ranges_append(&jp_state.live, start, start + size, block))
        return true;
    struct jp_range range = {start, start + size, block};
    jp_ranges_sweep(&jp_state.live, start, range.end, retire_if_owned, &(uint32_t){0});
    bool placed = jp_ranges_insert(&jp_state.live, range);
    live_size -= placed ? 0 : size_of(block);
    drop_retired();
    return placed;
}

uint64_t jp_live_add(const struct jp_code *code)
{
    uint64_t serial = ++jp_state.serial;
    struct block *block = pack(serial, code);
    return block && place(block, code->start, code->size) ? serial : 0;
}

const struct jp_range *jp_live_move(const struct jp_range *block, uint64_t to)
{
    struct jp_range old = *block;
    jp_ranges_erase(&jp_state.live, old.start);
    return place(old.value, to, old.end - old.start) ? jp_ranges_find(&jp_state.live, to) : NULL;
}

void jp_live_clear(void)
{
    jp_ranges_free(&jp_state.live);
    jp_pile_free(&pile);
    live_size = 0;
}
