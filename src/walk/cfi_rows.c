#include "walk/cfi.h"

static int64_t scaled(const struct jp_cfi_rows *rows, uint64_t units)
{
    return (int64_t)(units * (uint64_t)rows->function->data_unit);
}

static int64_t read_scaled(struct jp_cfi_rows *rows, bool is_signed)
{
    return scaled(rows, is_signed ? (uint64_t)jp_read_signed_varint(&rows->program)
                                  : jp_read_varint(&rows->program));
}

static struct jp_place read_expression(struct jp_cfi_rows *rows)
{
    struct jp_span expression = jp_read_span(&rows->program, jp_read_varint(&rows->program));
    return jp_cfi_evaluate(expression, rows->cpu, rows->pc);
}

static void set_top(struct jp_cfi_rows *rows, uint64_t number, int64_t offset)
{
    rows->state.top_register = number;
    rows->state.top_offset = offset;
    rows->state.rule.top = jp_place_at(jp_origin_of_register(rows->cpu, number), offset, false);
}

static void set_register(struct jp_cfi_rows *rows, uint64_t number, struct jp_place place)
{
    struct jp_cfi_state *state = &rows->state;
    if (number == rows->cpu.fp)
        state->rule.fp = place;
    else if (number == rows->function->return_register)
        state->rule.pc = place;
    if (jp_place_is_saved(place) && place.offset < 0)
        state->deepest_slot = JP_MAX(state->deepest_slot, 0 - (uint32_t)place.offset);
}

static void restore_register(struct jp_cfi_rows *rows, uint64_t number)
{
    const struct jp_rule *initial = &rows->initial.rule;
    set_register(rows, number, number == rows->cpu.fp ? initial->fp : initial->pc);
}

/* For the instructions whose first operand is the register that they describe. */
static void describe_register(struct jp_cfi_rows *rows, uint8_t operation)
{
    uint64_t number = jp_read_varint(&rows->program);
    struct jp_place place = {0};
    switch (operation) {
    case JP_CFA_RESTORE_EXTENDED:
        restore_register(rows, number);
        return;
    case JP_CFA_OFFSET_EXTENDED:
    case JP_CFA_OFFSET_EXTENDED_SF:
        place = jp_place_at(JP_FROM_TOP, read_scaled(rows, operation == JP_CFA_OFFSET_EXTENDED_SF),
                            true);
        break;
    case JP_CFA_VAL_OFFSET:
    case JP_CFA_VAL_OFFSET_SF:
        place =
            jp_place_at(JP_FROM_TOP, read_scaled(rows, operation == JP_CFA_VAL_OFFSET_SF), false);
        break;
    case JP_CFA_UNDEFINED:
        place.origin = JP_FROM_UNDEFINED;
        break;
    case JP_CFA_SAME_VALUE:
        place.origin = JP_FROM_SAME;
        break;
    case JP_CFA_REGISTER:
        place.origin = jp_read_varint(&rows->program) == number ? JP_FROM_SAME : JP_FROM_UNKNOWN;
        break;
    case JP_CFA_EXPRESSION:
        place = read_expression(rows);
        place = jp_place_at(place.loaded ? JP_FROM_UNKNOWN : place.origin, place.offset, true);
        break;
    case JP_CFA_VAL_EXPRESSION:
        place = read_expression(rows);
        break;
    default:
        jp_cursor_fail(&rows->program);
    }
    set_register(rows, number, place);
}

static void nest(struct jp_cfi_rows *rows, bool deeper)
{
    if (rows->nesting == (deeper ? JP_CFI_NESTING_LIMIT : 0))
        jp_cursor_fail(&rows->program);
    else if (deeper)
        rows->remembered[rows->nesting++] = rows->state;
    else
        rows->state = rows->remembered[--rows->nesting];
}

/* Runs one instruction, and returns by how many code units it advances. */
static uint64_t execute(struct jp_cfi_rows *rows)
{
    struct jp_cursor *program = &rows->program;
    uint8_t byte = jp_read_u8(program), operation = byte & 0xc0 ? byte & 0xc0 : byte;
    uint64_t operand = byte & 0x3f;
    switch (operation) {
    case JP_CFA_ADVANCE_LOC:
        return operand;
    case JP_CFA_ADVANCE_LOC1:
        return jp_read_u8(program);
    case JP_CFA_ADVANCE_LOC2:
        return jp_read_u16(program);
    case JP_CFA_ADVANCE_LOC4:
        return jp_read_u32(program);
    case JP_CFA_OFFSET:
        set_register(rows, operand, jp_place_at(JP_FROM_TOP, read_scaled(rows, false), true));
        break;
    case JP_CFA_RESTORE:
        restore_register(rows, operand);
        break;
    case JP_CFA_REMEMBER_STATE:
    case JP_CFA_RESTORE_STATE:
        nest(rows, operation == JP_CFA_REMEMBER_STATE);
        break;
    case JP_CFA_DEF_CFA:
        operand = jp_read_varint(program);
        set_top(rows, operand, (int64_t)jp_read_varint(program));
        break;
    case JP_CFA_DEF_CFA_SF:
        operand = jp_read_varint(program);
        set_top(rows, operand, read_scaled(rows, true));
        break;
    case JP_CFA_DEF_CFA_REGISTER:
        set_top(rows, jp_read_varint(program), rows->state.top_offset);
        break;
    case JP_CFA_DEF_CFA_OFFSET:
        set_top(rows, rows->state.top_register, (int64_t)jp_read_varint(program));
        break;
    case JP_CFA_DEF_CFA_OFFSET_SF:
        set_top(rows, rows->state.top_register, read_scaled(rows, true));
        break;
    case JP_CFA_DEF_CFA_EXPRESSION:
        rows->state.top_register = UINT64_MAX;
        rows->state.rule.top = read_expression(rows);
        break;
    case JP_CFA_ARGS_SIZE:
        jp_read_varint(program);
        break;
    case JP_CFA_NEGATE_RA_STATE: /* the walker strips a signature from every return address */
    case JP_CFA_NOP:
        break;
    default:
        describe_register(rows, operation);
    }
    return 0;
}

void jp_cfi_rows_begin(struct jp_cfi_rows *rows, const struct jp_cfi_function *function,
                       uint32_t machine, uint64_t pc)
{
    rows->function = function;
    rows->cpu = jp_dwarf_machine(machine);
    rows->pc = pc;
    rows->nesting = 0;
    rows->end = function->start;
    struct jp_place same = {.origin = JP_FROM_SAME};
    rows->state = rows->initial = (struct jp_cfi_state){
        .rule = {.fp = same, .pc = same, .interrupted = function->is_signal_frame},
        .top_register = UINT64_MAX};
    for (rows->program = jp_cursor_of(function->prelude); rows->program.left;)
        execute(rows);
    rows->initial = rows->state;
    if (!rows->program.failed)
        rows->program = jp_cursor_of(function->program);
}

bool jp_cfi_rows_next(struct jp_cfi_rows *rows)
{
    rows->start = rows->end;
    if (rows->start >= rows->function->end)
        return false;
    uint64_t size = 0;
    while (size == 0 && rows->program.left)
        size = execute(rows) * rows->function->code_unit;
    if (rows->program.failed)
        rows->state.rule = (struct jp_rule){0};
    rows->end = JP_MIN(size ? jp_range_end(rows->start, size) : UINT64_MAX, rows->function->end);
    return true;
}
