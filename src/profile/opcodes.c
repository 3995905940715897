#include "profile/opcodes.h"

#include "events/tables.h"
#include "symbols/disassemble.h"

static struct jp_span instruction_at(const struct jp_code *code, uint64_t offset)
{
    struct jp_span rest = code->guest_bytes, found = {0};
    struct jp_cursor table = jp_cursor_of(code->guest_rows);
    for (struct jp_guest_row row = {0}; jp_guest_row_next(&table, &row) && row.offset <= offset;) {
        found = jp_span_head(rest, row.guest_size);
        rest = jp_span_after(rest, row.guest_size);
    }
    return found;
}

uint32_t jp_opcode_at(struct jp_opcodes *opcodes, struct jp_profile *profile,
                      const struct jp_place *place)
{
    const struct jp_code *code =
        place->block == JP_NONE ? NULL : &profile->blocks.items[place->block]->code;
    struct jp_span bytes = code ? instruction_at(code, place->offset) : (struct jp_span){0};
    if (bytes.size == 0)
        return 0;
    uint32_t index = jp_intern(&opcodes->by_arch, jp_profile_string(profile, code->guest_arch), 0,
                               opcodes->decoders.count);
    if (index == opcodes->decoders.count)
        JP_PUSH(&opcodes->decoders, jp_disassembler_open(code->guest_arch));
    struct jp_instruction instruction;
    if (jp_disassemble(opcodes->decoders.items[index], bytes, place->guest_pc, &instruction))
        return jp_profile_string(profile, jp_span_of(instruction.mnemonic));

    struct jp_buffer hex = {0};
    for (size_t i = 0; i < JP_MIN(bytes.size, 16); i++)
        jp_put_format(&hex, "%s%02x", i ? " " : "", (uint8_t)bytes.data[i]);
    uint32_t name = jp_profile_string(profile, jp_buffer_span(&hex));
    jp_buffer_free(&hex);
    return name;
}

void jp_opcodes_free(struct jp_opcodes *opcodes)
{
    JP_EACH (decoder, &opcodes->decoders)
        jp_disassembler_close(*decoder);
    free(opcodes->decoders.items);
    jp_table_free(&opcodes->by_arch);
}
