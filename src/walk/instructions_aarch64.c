#include "base/cursor.h"
#include "walk/instructions.h"

#define RET 0xd65f03c0U
#define RETAA 0xd65f0bffU
#define MOV_FP_SP 0x910003fdU
#define MOV_SP_FP 0x910003bfU
#define MOV_X8_SIGRETURN 0xd2801168U
#define SVC 0xd4000001U
#define PUSH_RECORD 0xa9807bfdU /* stp x29, x30, [sp, #N]! */
#define POP_RECORD 0xa8c07bfdU  /* ldp x29, x30, [sp], #N */
#define PLT_PUSH 0xa9bf7bf0U    /* stp x16, x30, [sp, #-16]! */
#define PAIR_OFFSET 0x003f8000U

/* A signal frame is a siginfo_t and a ucontext_t; x29, x30, sp and pc lie side by side. */
#define SIGNAL_X29 (128 + 176 + 8 + 29 * 8)

/* Pointer authentication and branch targets use hints, which change nothing that we follow. */
static uint32_t next_instruction(struct jp_cursor *code)
{
    uint32_t instruction;
    do
        instruction = jp_read_u32(code);
    while ((instruction & 0xfffff01fU) == 0xd503201fU);
    return instruction;
}

static bool is_pair(uint32_t instruction, uint32_t pattern)
{
    return (instruction & ~PAIR_OFFSET) == pattern;
}

static int64_t pair_offset(uint32_t instruction)
{
    return ((int64_t)((instruction & PAIR_OFFSET) >> 15 ^ 0x40) - 0x40) * 8;
}

/* A frame of `size` bytes with the record at its bottom; with none if that is 0. */
static struct jp_rule frame_of(enum jp_origin origin, int64_t size)
{
    return (struct jp_rule){.top = jp_place_at(origin, size, false),
                            .fp = jp_place_saved(size),
                            .pc = jp_place_saved(size ? size - 8 : 0)};
}

static bool match_exit(struct jp_span ahead, struct jp_rule *rule)
{
    struct jp_cursor code = jp_cursor_of(ahead);
    uint32_t instruction = next_instruction(&code);
    if (instruction == MOV_X8_SIGRETURN) {
        *rule = (struct jp_rule){jp_place_at(JP_FROM_SP, SIGNAL_X29 + 16, true),
                                 jp_place_at(JP_FROM_SP, SIGNAL_X29, true),
                                 jp_place_at(JP_FROM_SP, SIGNAL_X29 + 24, true),
                                 jp_place_at(JP_FROM_SP, SIGNAL_X29 + 8, true), true};
        return jp_read_u32(&code) == SVC;
    }
    enum jp_origin origin = instruction == MOV_SP_FP ? JP_FROM_FP : JP_FROM_SP;
    if (origin == JP_FROM_FP)
        instruction = next_instruction(&code);
    bool pops = is_pair(instruction, POP_RECORD);
    *rule = frame_of(origin, pops ? pair_offset(instruction) : 0);
    if (pops)
        instruction = next_instruction(&code);
    return instruction == RET || instruction == RETAA;
}

/* adrp x16; ldr x17, [x16, N]; add x16, x16, N; br x17, from any of these on. The PLT's first entry
 * has the same, after a push. */
static bool is_in_plt(struct jp_code_window window)
{
    static const uint32_t stub[][2] = {{0x9f00001f, 0x90000010},
                                       {0xffc003ff, 0xf9400211},
                                       {0xffc003ff, 0x91000210},
                                       {0xffffffff, 0xd61f0220}};
    struct jp_cursor code = jp_cursor_of(window.ahead);
    uint32_t instruction = next_instruction(&code);
    size_t first = 0;
    while (first < JP_LENGTH(stub) - 1 && (instruction & stub[first][0]) != stub[first][1])
        first++;
    code = jp_cursor_of(window.ahead);
    for (size_t i = first; i < JP_LENGTH(stub); i++)
        if ((next_instruction(&code) & stub[i][0]) != stub[i][1])
            return false;
    if (window.behind.size < 4 * (first + 1))
        return false;
    code = jp_cursor_of(jp_span_after(window.behind, window.behind.size - 4 * (first + 1)));
    bool has_pushed = jp_read_u32(&code) == PLT_PUSH;
    return !has_pushed && (first == 0 || (jp_read_u32(&code) & stub[0][0]) == stub[0][1]);
}

static bool match_entry(struct jp_code_window window, struct jp_rule *rule)
{
    struct jp_cursor code = jp_cursor_of(window.ahead);
    struct jp_cursor behind = jp_cursor_of(jp_span_after(window.behind, window.behind.size - 4));
    uint32_t instruction = next_instruction(&code), before = jp_read_u32(&behind);
    bool has_pushed = instruction == MOV_FP_SP && is_pair(before, PUSH_RECORD);
    *rule = frame_of(JP_FROM_SP, has_pushed ? -pair_offset(before) : 0);
    return has_pushed || is_in_plt(window) ||
           (is_pair(instruction, PUSH_RECORD) && jp_read_u32(&code) == MOV_FP_SP);
}

static bool may_follow_exit(struct jp_span behind)
{
    for (struct jp_cursor code = jp_cursor_of(behind); code.left;)
        if ((jp_read_u32(&code) & 0xfe407fffU) == 0xa8407bfdU) /* any ldp x29, x30, [sp] */
            return true;
    return false;
}

static size_t entry_size(struct jp_span function)
{
    function = jp_span_head(function, JP_CODE_AHEAD);
    bool has_pushed = false;
    for (struct jp_cursor code = jp_cursor_of(function); code.left;) {
        uint32_t instruction = jp_read_u32(&code);
        if (has_pushed && instruction == MOV_FP_SP)
            return function.size - code.left;
        has_pushed = is_pair(instruction, PUSH_RECORD);
    }
    return 0;
}

const struct jp_instructions jp_aarch64_instructions = {match_exit, match_entry, may_follow_exit,
                                                        entry_size};
