#include "base/cursor.h"
#include "walk/instructions.h"

#define BYTES(literal) ((struct jp_span){literal, sizeof(literal) - 1})

enum {
    PUSH_RAX = 0x50,
    POP_RAX = 0x58,
    POP_RSP = 0x5c,
    POP_RBP = 0x5d,
    RET_AND_POP = 0xc2,
    RET = 0xc3,
    LEAVE = 0xc9,
    /* Where a signal frame's ucontext_t has them. */
    SIGNAL_RBP = 120,
    SIGNAL_RSP = 160,
    SIGNAL_RIP = 168,
};

static bool take(struct jp_cursor *code, struct jp_span bytes)
{
    bool matches = code->left >= bytes.size && memcmp(code->next, bytes.data, bytes.size) == 0;
    if (matches)
        jp_read_span(code, bytes.size);
    return matches;
}

static bool take_mov_rbp_rsp(struct jp_cursor *code)
{
    return take(code, BYTES("\x48\x89\xe5")) || take(code, BYTES("\x48\x8b\xec"));
}

static bool take_entry(struct jp_cursor *code)
{
    return take(code, BYTES("\x55")) && take_mov_rbp_rsp(code);
}

/* An operation on rsp with an immediate of either width, which `operand` tells apart. */
static bool take_rsp_arithmetic(struct jp_cursor *code, char operand, int64_t *immediate)
{
    if (take(code, (struct jp_span){(char[]){'\x48', '\x83', operand}, 3}))
        *immediate = (jp_read_u8(code) ^ 0x80) - 0x80;
    else if (take(code, (struct jp_span){(char[]){'\x48', '\x81', operand}, 3}))
        *immediate = (int32_t)jp_read_u32(code);
    else
        return false;
    return true;
}

/* The return address is at origin + offset; the caller's fp `fp_below` under that, or else in fp.
 */
static struct jp_rule returning(enum jp_origin origin, int64_t offset, int64_t fp_below)
{
    return (struct jp_rule){.top = jp_place_at(origin, offset + 8, false),
                            .fp = jp_place_saved(fp_below ? fp_below + 8 : 0),
                            .pc = jp_place_saved(8)};
}

static bool match_return(struct jp_cursor code, struct jp_rule *rule)
{
    enum jp_origin origin = JP_FROM_SP;
    int64_t offset = 0, fp_at = -1, added;
    if (take(&code, BYTES("\x48\x89\xec")) || take(&code, BYTES("\x48\x8b\xe5"))) /* mov rsp, rbp */
        origin = JP_FROM_FP;
    while (code.left) {
        if (take_rsp_arithmetic(&code, '\xc4', &added)) {
            offset += added;
            continue;
        }
        bool is_high_register = take(&code, BYTES("\x41"));
        uint8_t byte = jp_read_u8(&code);
        if (byte == RET || byte == RET_AND_POP) {
            *rule = returning(origin, offset, fp_at < 0 ? 0 : offset - fp_at);
            return true;
        }
        if (byte == LEAVE && fp_at < 0) {
            origin = JP_FROM_FP;
            offset = fp_at = 0;
        } else if ((byte & ~7) != POP_RAX || (byte == POP_RSP && !is_high_register)) {
            return false;
        } else if (byte == POP_RBP && !is_high_register) {
            fp_at = offset;
        }
        offset += 8;
    }
    return false;
}

static bool match_exit(struct jp_span ahead, struct jp_rule *rule)
{
    struct jp_cursor code = jp_cursor_of(ahead);
    if (!take(&code, BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"))) /* rt_sigreturn */
        return match_return(code, rule);
    *rule = (struct jp_rule){jp_place_at(JP_FROM_SP, SIGNAL_RSP, true),
                             jp_place_at(JP_FROM_SP, SIGNAL_RBP, true),
                             jp_place_at(JP_FROM_SP, SIGNAL_RIP, true), .interrupted = true};
    return true;
}

/* A jump through the GOT, and then the push that a first call comes back to. */
static bool is_plt_stub(struct jp_cursor code)
{
    return take(&code, BYTES("\xff\x25")) && jp_read_span(&code, 4).size &&
           take(&code, BYTES("\x68")) && jp_read_span(&code, 4).size && take(&code, BYTES("\xe9"));
}

static bool match_entry(struct jp_code_window window, struct jp_rule *rule)
{
    struct jp_cursor code = jp_cursor_of(window.ahead);
    if (jp_span_ends(window.behind, "\x55") && take_mov_rbp_rsp(&code)) {
        *rule = returning(JP_FROM_SP, 8, 8);
        return true;
    }
    take(&code, BYTES("\xf3\x0f\x1e\xfa")); /* endbr64 */
    *rule = returning(JP_FROM_SP, 0, 0);
    return is_plt_stub(code) || take_entry(&code);
}

static bool may_follow_exit(struct jp_span behind)
{
    return behind.size &&
           (memchr(behind.data, POP_RBP, behind.size) || memchr(behind.data, LEAVE, behind.size));
}

static size_t entry_size(struct jp_span function)
{
    function = jp_span_head(function, JP_CODE_AHEAD);
    for (size_t at = 0; at < function.size; at++) {
        struct jp_cursor code = jp_cursor_of(jp_span_after(function, at));
        if (take_entry(&code))
            return function.size - code.left;
    }
    return 0;
}

const struct jp_instructions jp_x86_64_instructions = {match_exit, match_entry, may_follow_exit,
                                                       entry_size};

/* `sub rsp, REGISTER`, `mov rsp, REGISTER` or `and rsp, ...`, as for alloca and realignment. */
static bool moves_rsp_freely(const uint8_t bytes[3])
{
    bool to_rsp = (bytes[0] & ~4) == 0x48 && (bytes[2] & 0xc7) == 0xc4;
    return to_rsp && (bytes[1] == 0x29 || (bytes[1] == 0x89 && bytes[2] != 0xec) ||
                      ((bytes[1] & ~2) == 0x81 && bytes[2] == 0xe4));
}

int64_t jp_x86_64_frame_size(struct jp_span function, uint32_t deepest_slot)
{
    int64_t locals = 0;
    for (size_t at = 0; at + 3 <= function.size; at++) {
        struct jp_cursor code = jp_cursor_of(jp_span_after(function, at));
        if (moves_rsp_freely((const uint8_t *)code.next))
            return -1;
        if (locals == 0 && at < JP_CODE_AHEAD && !take_rsp_arithmetic(&code, '\xec', &locals) &&
            take(&code, BYTES("\x48\x83\xc4\x80"))) /* add rsp, -128 */
            locals = 128;
    }
    /* Where the frame needs only alignment, clang pushes a register in place of a subtraction. */
    return ((int64_t)deepest_slot - 16 + locals + 15) & ~INT64_C(15);
}

int64_t jp_x86_64_last_frame_size(struct jp_span code)
{
    size_t allocation = SIZE_MAX; /* where the last `sub rsp` is */
    int64_t size = 0;
    for (size_t at = code.size; at-- > 0 && (allocation == SIZE_MAX || allocation - at < 32);) {
        struct jp_cursor rest = jp_cursor_of(jp_span_after(code, at));
        if (allocation == SIZE_MAX && take_rsp_arithmetic(&rest, '\xec', &size))
            allocation = at;
        if (!take_entry(&rest))
            continue;
        for (;; size += 8) {
            if (code.size - rest.left == allocation)
                return size;
            take(&rest, BYTES("\x41"));
            if ((jp_read_u8(&rest) & ~7) != PUSH_RAX)
                return -1;
        }
    }
    return -1;
}

/* The size of `call REGISTER` or `call [...]` without its prefixes; 0 for other instructions. */
static size_t indirect_call_size(struct jp_cursor code)
{
    bool has_opcode = take(&code, BYTES("\xff"));
    uint8_t operand = jp_read_u8(&code), mode = operand >> 6;
    if (!has_opcode || (operand & 0x38) != 0x10)
        return 0;
    if (mode == 3)
        return 2;
    bool is_indexed = (operand & 7) == 4;
    uint8_t base = (is_indexed ? jp_read_u8(&code) : operand) & 7;
    size_t displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return 2 + is_indexed + displacement;
}

bool jp_x86_64_may_follow_call(struct jp_span behind)
{
    for (size_t size = 2; size <= JP_MIN(behind.size, 7); size++) {
        struct jp_cursor code = jp_cursor_of(jp_span_after(behind, behind.size - size));
        if (indirect_call_size(code) == size || (size == 5 && take(&code, BYTES("\xe8"))))
            return true;
    }
    return false;
}
