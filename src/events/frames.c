#include "events/frames.h"

#include "base/machine.h"
#include "events/dwarf.h"

#define DISTANCE_LIMIT (UINT32_C(1) << 30)

/* What is wrong with the rule, or NULL. */
static const char *fault_of(const struct jitprof_frame_rule *rule, uint32_t previous, uint64_t size)
{
    uint32_t distances = rule->pushed | rule->fp_slot | rule->link_slot;
    if (rule->offset < previous)
        return "its offset is below that of the rule before it";
    if (rule->offset > size)
        return "its offset is beyond the end of the code";
    if (rule->base > JITPROF_FRAME_OUTERMOST)
        return "its base is unknown";
    if (rule->base != JITPROF_FRAME_SP && rule->base != JITPROF_FRAME_FP)
        return distances ? "only the bases SP and FP take distances" : NULL;
    if (distances % 8 || distances >= DISTANCE_LIMIT)
        return "distances must be multiples of 8, and below 1 GiB";
    if (rule->link_slot && JP_HOST_MACHINE != EM_AARCH64)
        return "link_slot must be 0 on x86-64";
    if (rule->link_slot && rule->link_slot == rule->fp_slot)
        return "fp and x30 share a slot";
    if (rule->base == JITPROF_FRAME_SP && JP_MAX(rule->fp_slot, rule->link_slot) > rule->pushed)
        return "a slot lies below the stack pointer, where samples do not see it";
    return NULL;
}

void jp_frames_put(struct jp_buffer *packed, uint32_t previous, struct jitprof_frame_rule rule)
{
    char *start = jp_buffer_room(packed, 5 * JP_VARINT_MAX);
    if (!start)
        return;
    char *at = jp_encode_varint(start, rule.offset - previous);
    at = jp_encode_varint(at, rule.base);
    at = jp_encode_varint(at, rule.pushed / 8);
    at = jp_encode_varint(at, rule.fp_slot / 8);
    packed->size += (size_t)(jp_encode_varint(at, rule.link_slot / 8) - start);
}

int jp_frames_pack(struct jp_buffer *packed, const struct jitprof_frame_rule *rules, size_t count,
                   uint64_t size, struct jp_error *error)
{
    if (count && !rules)
        return jp_fail(error, JITPROF_EINVAL, "there is no array of %zu frame rules", count);
    size_t before = packed->size;
    uint32_t previous = 0;
    for (size_t i = 0; i < count; previous = rules[i++].offset) {
        const char *fault = fault_of(&rules[i], previous, size);
        jp_frames_put(packed, previous, rules[i]);
        if (fault || packed->failed) {
            packed->size = before;
            return fault ? jp_fail(error, JITPROF_EINVAL, "frame rule %zu: %s", i, fault)
                         : jp_fail_memory(error);
        }
    }
    return 0;
}

bool jp_frames_next(struct jp_cursor *packed, struct jitprof_frame_rule *rule)
{
    rule->offset += (uint32_t)jp_read_varint(packed);
    rule->base = (uint32_t)jp_read_varint(packed);
    rule->pushed = (uint32_t)jp_read_varint(packed) * 8 % DISTANCE_LIMIT;
    rule->fp_slot = (uint32_t)jp_read_varint(packed) * 8 % DISTANCE_LIMIT;
    rule->link_slot = (uint32_t)jp_read_varint(packed) * 8 % DISTANCE_LIMIT;
    return !packed->failed;
}

struct jitprof_frame_rule jp_frames_at(struct jp_span packed, uint64_t offset)
{
    struct jp_cursor cursor = jp_cursor_of(packed);
    struct jitprof_frame_rule found = {0}, rule = {0};
    while (jp_frames_next(&cursor, &rule) && rule.offset <= offset)
        found = rule;
    return found;
}

struct jitprof_frame_rule jp_frame_in_body(struct jitprof_frame_rule rule, uint32_t machine)
{
    if (rule.base != JITPROF_FRAME_CHAIN)
        return rule;
    return machine == EM_AARCH64
               ? (struct jitprof_frame_rule){rule.offset, JITPROF_FRAME_FP, 16, 16, 8}
               : (struct jitprof_frame_rule){rule.offset, JITPROF_FRAME_FP, 8, 8, 0};
}

/* `distance` is below the frame's top; 0 leaves the value in its register. */
static void put_saved_register(struct jp_buffer *out, uint8_t number, uint32_t distance)
{
    if (distance) {
        jp_put_fixed(out, JP_CFA_OFFSET | number, 1);
        jp_put_varint(out, distance / 8);
    } else {
        jp_put_bytes(out, (uint8_t[]){JP_CFA_SAME_VALUE, number}, 2);
    }
}

static void put_rule(struct jp_buffer *out, struct jitprof_frame_rule rule, uint32_t machine)
{
    struct jp_dwarf_machine cpu = jp_dwarf_machine(machine);
    rule = jp_frame_in_body(rule, machine);
    if (rule.base != JITPROF_FRAME_SP && rule.base != JITPROF_FRAME_FP) {
        jp_put_bytes(out, (uint8_t[]){JP_CFA_UNDEFINED, cpu.return_address}, 2);
        return;
    }
    uint8_t base = rule.base == JITPROF_FRAME_SP ? cpu.sp : cpu.fp;
    jp_put_bytes(out, (uint8_t[]){JP_CFA_DEF_CFA, base}, 2);
    jp_put_varint(out, rule.pushed + cpu.call_size);
    put_saved_register(out, cpu.fp, rule.fp_slot ? rule.fp_slot + cpu.call_size : 0);
    put_saved_register(out, cpu.return_address, rule.link_slot + cpu.call_size);
}

static void put_rules(struct jp_buffer *out, const struct jp_framed_code *code)
{
    uint64_t at = code->start - code->origin, end = at + code->size;
    put_rule(out, jp_frames_at(code->frames, at), code->machine);
    struct jp_cursor cursor = jp_cursor_of(code->frames);
    for (struct jitprof_frame_rule rule = {0};
         jp_frames_next(&cursor, &rule) && rule.offset < end;) {
        if (rule.offset < at)
            continue;
        uint64_t step = rule.offset - at;
        jp_put_fixed(out, step < 0x40 ? JP_CFA_ADVANCE_LOC | step : JP_CFA_ADVANCE_LOC4, 1);
        jp_put_fixed(out, step, step < 0x40 ? 0 : 4);
        put_rule(out, rule, code->machine);
        at = rule.offset;
    }
}

/* Pads the entry that begins at `start`, and fills in its length. */
static void end_entry(struct jp_buffer *out, size_t start)
{
    jp_put_fixed(out, JP_CFA_NOP, (start - out->size) % 8);
    uint32_t length = (uint32_t)(out->size - start - 4);
    if (!out->failed)
        memcpy(out->data + start, &length, sizeof length);
}

static void put_common_entry(struct jp_buffer *out, uint32_t machine, uint8_t encoding)
{
    struct jp_dwarf_machine cpu = jp_dwarf_machine(machine);
    size_t start = out->size;
    jp_put_fixed(out, 0, 8); /* the length, and the id of a CIE */
    /* Version 1; augmented by an encoding; code counts in bytes, and slots in units of -8. */
    const uint8_t fields[] = {1, 'z', 'R', 0, 1, 0x78, cpu.return_address, 1, encoding};
    jp_put_bytes(out, fields, sizeof fields);
    jp_put_bytes(out, (uint8_t[]){JP_CFA_DEF_CFA, cpu.sp, cpu.call_size}, 3);
    end_entry(out, start);
}

/* `distance` is from the code to the section, or 0 for absolute addresses. Returns the offset of
 * the FDE in the section. */
static size_t put_section(struct jp_buffer *out, const struct jp_framed_code *code,
                          uint64_t distance)
{
    size_t section = out->size, width = distance ? 4 : 8;
    put_common_entry(out, code->machine, distance ? JP_EH_FROM_HERE | JP_EH_S32 : JP_EH_ABSOLUTE);
    size_t entry = out->size - section;
    jp_put_fixed(out, 0, 4);
    jp_put_fixed(out, entry + 4, 4);
    jp_put_fixed(out, distance ? 0 - (distance + entry + 8) : code->start, width);
    jp_put_fixed(out, code->size, width);
    jp_put_varint(out, 0); /* no augmentation data */
    put_rules(out, code);
    end_entry(out, section + entry);
    jp_put_fixed(out, 0, 4);
    return entry;
}

void jp_frames_put_eh_frame(struct jp_buffer *out, const struct jp_framed_code *code)
{
    put_section(out, code, 0);
}

void jp_frames_put_jitdump_unwind(struct jp_buffer *out, const struct jp_framed_code *code)
{
    uint64_t distance = (code->size + 7) & ~UINT64_C(7);
    size_t start = out->size, entry = put_section(out, code, distance), size = out->size - start;
    const uint8_t encodings[] = {1, JP_EH_FROM_HERE | JP_EH_S32, JP_EH_U32,
                                 JP_EH_FROM_HEADER | JP_EH_S32};
    jp_put_bytes(out, encodings, sizeof encodings);
    jp_put_fixed(out, 0 - (size + 4), 4);
    jp_put_fixed(out, 1, 4);
    jp_put_fixed(out, 0 - (distance + size), 4);
    jp_put_fixed(out, entry - size, 4);
}
