#include "stubs.h"

#include "host.h"

/* What the C calling convention preserves, and one more to keep the stack aligned. */
static const enum x86_register saved[] = {RBP, RBX, R12, R13, R14, R15, RCX};

/* From here on, the frame holds the first `count` of the saved registers. */
static void note_frame(struct stub *stub, const struct x86 *code, size_t count)
{
    uint32_t offset = (uint32_t)(code->next - stub->code);
    uint32_t rbp_slot = count > 0 ? 8 : 0;
    stub->rules[stub->rule_count++] = jitprof_frame_sp(offset, 8 * (uint32_t)count, rbp_slot, 0);
}

static void generate_enter(struct stub *stub, struct x86 *code, const uint8_t *dispatch)
{
    stub->code = code->next;
    for (size_t count = 0; count < LENGTH(saved); count++) {
        note_frame(stub, code, count);
        x86_push(code, saved[count]);
    }
    note_frame(stub, code, LENGTH(saved));
    x86_op(code, X86_64 | X86_LOAD, MACHINE, x86_register(RDI));
    x86_op(code, X86_64 | X86_LOAD, GUEST_STACK, x86_register(RSI));
    x86_move(code, x86_register(RAX), MACHINE_FIELD(pc));
    x86_jump(code, ALWAYS, dispatch);
    stub->size = (size_t)(code->next - stub->code);
}

static void generate_leave(struct stub *stub, struct x86 *code)
{
    stub->code = code->next;
    for (size_t count = LENGTH(saved); count > 0; count--) {
        note_frame(stub, code, count);
        x86_pop(code, saved[count - 1]);
    }
    note_frame(stub, code, 0);
    x86_return(code);
    stub->size = (size_t)(code->next - stub->code);
}

/* cache_find(), and a jump to what it finds. If there is no block, it runs on into `leave`. */
static void generate_search(struct x86 *code, struct cache *cache)
{
    x86_move(code, x86_register(RCX), x86_register(RAX));
    x86_arithmetic(code, X86_AND, x86_register(RCX), x86_constant((BUCKET_COUNT - 1) * 4));
    x86_move_64(code, RDX, (uintptr_t)cache->blocks);
    x86_op(code, X86_64 | X86_LOAD, RCX, x86_indexed(RDX, RCX, 1, 0));

    const uint8_t *again = code->next;
    x86_op(code, X86_64 | X86_TEST, RCX, x86_register(RCX));
    uint8_t *missing = x86_jump(code, EQUAL, NULL);
    x86_arithmetic(code, X86_CMP, x86_register(RAX), x86_memory(RCX, offsetof(struct block, pc)));
    uint8_t *another = x86_jump(code, NOT_EQUAL, NULL);
    x86_unary(code, X86_JMP, x86_memory(RCX, offsetof(struct block, code)));

    x86_aim(another, code->next);
    x86_op(code, X86_64 | X86_LOAD, RCX, x86_memory(RCX, offsetof(struct block, next_in_bucket)));
    x86_jump(code, ALWAYS, again);

    x86_aim(missing, code->next);
    x86_move(code, MACHINE_FIELD(pc), x86_register(RAX));
}

/* jitprof_guest_pop(): one less, but not below zero. */
static void generate_pop(struct x86 *code)
{
    x86_move(code, x86_register(RCX), GUEST_STACK_FIELD(depth));
    x86_arithmetic(code, X86_SUB, x86_register(RCX), x86_constant(1));
    x86_arithmetic(code, X86_ADC, x86_register(RCX), x86_constant(0));
    x86_move(code, GUEST_STACK_FIELD(depth), x86_register(RCX));
}

void stubs_generate(struct stubs *stubs, struct cache *cache, bool keeps_calls)
{
    struct x86 code = {cache->memory};
    stubs->dispatcher.code = stubs->dispatch_return = code.next;
    if (keeps_calls)
        generate_pop(&code);
    stubs->dispatch = code.next;
    generate_search(&code, cache);
    stubs->dispatcher.size = (size_t)(code.next - stubs->dispatcher.code);

    generate_leave(&stubs->leave, &code);
    generate_enter(&stubs->enter, &code, stubs->dispatch);
    stubs->frame = stubs->leave.rules[0];
}
