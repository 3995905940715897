/* Seeded random programs must leave the recompiler and the interpreter in the same state. */
#include "support/test.h"

#include "mips/interpreter.h"
#include "mips/recompiler.h"

#define MAIN 0x1000
#define LEAVES 0x8000
#define LEAF_SIZE 0x100
#define LEAF_COUNT 6
#define DATA 0x20000
#define DATA_SIZE 256
#define TURNS 130

/* Registers that random instructions do not write. */
enum {
    DATA_BASE = 24,
    MIRROR_BASE,
    TURNS_LEFT,
    INNER_TURNS_LEFT
};

struct program {
    uint32_t words[(LEAVES + LEAF_COUNT * LEAF_SIZE) / 4];
    uint32_t pc;
    uint64_t random;
};

static struct machine expected, actual, scratch;

static uint32_t below(struct program *program, uint32_t limit)
{
    return (uint32_t)(test_random(&program->random) % limit);
}

static void put(struct program *program, uint32_t word)
{
    program->words[program->pc / 4] = word;
    program->pc += 4;
}

static uint32_t immediate_form(uint32_t opcode, uint32_t rs, uint32_t rt, uint32_t value)
{
    return opcode << 26 | rs << 21 | rt << 16 | (value & 0xffff);
}

static uint32_t addiu(uint32_t to, uint32_t from, int value)
{
    return immediate_form(0x09, from, to, (uint32_t)value);
}

static uint32_t edgy_value(struct program *program)
{
    static const uint32_t edges[] = {0, 1, 31, 32, 0x7f, 0x80, 0x8000, INT32_MAX, 1U << 31, ~0U};
    return below(program, 2) ? edges[below(program, JP_LENGTH(edges))] : below(program, ~0U);
}

/* Few registers, so that operands often coincide. */
static uint32_t some_register(struct program *program)
{
    return below(program, below(program, 2) ? 4 : 16);
}

/* Any instruction that neither branches nor faults. */
static uint32_t random_operation(struct program *program)
{
    for (;;) {
        uint32_t opcode = below(program, 2) ? below(program, 64) : below(program, 4) ? 0 : 0x1c;
        uint32_t rs = some_register(program), low = edgy_value(program);
        if (opcode == 0 || opcode == 0x1c)
            low = some_register(program) << 11 | below(program, 2048);
        if (opcode >= 0x20) {
            rs = below(program, 4) ? DATA_BASE : MIRROR_BASE;
            low = below(program, DATA_SIZE - 4) - DATA_SIZE / 2;
        }
        uint32_t word = immediate_form(opcode, rs, some_register(program), low);
        memcpy(scratch.ram, &word, sizeof word);
        struct instruction in = decode(&scratch, 0);
        if (in.op >= OP_ADD && in.op != OP_TEQ && !is_branch(in))
            return word;
    }
}

static void put_operations(struct program *program, uint32_t count)
{
    while (count--)
        put(program, random_operation(program));
}

static void put_forward_branch(struct program *program)
{
    uint32_t skipped = below(program, 4), kind = below(program, 6), rs = some_register(program);
    if (kind < 2)
        put(program, immediate_form(0x01, rs, kind, skipped + 1));
    else
        put(program, immediate_form(kind + 2, rs, some_register(program), skipped + 1));
    put_operations(program, 1 + skipped);
}

/* A leaf may return one instruction late, or by a plain jump through another register. */
static void put_leaf(struct program *program, uint32_t leaf)
{
    program->pc = LEAVES + leaf * LEAF_SIZE;
    for (uint32_t parts = below(program, 5); parts > 0; parts--) {
        put_operations(program, below(program, 4));
        put_forward_branch(program);
    }
    uint32_t ending = below(program, 8);
    put(program, addiu(ending == 0 ? 1 : RA, RA, ending == 1 ? 4 : 0));
    put(program, (ending == 0 ? 1U : RA) << 21 | 0x08);
    put(program, ending == 2 ? addiu(RA, ZERO, 0) : random_operation(program));
}

static void put_call(struct program *program)
{
    uint32_t leaf = LEAVES + below(program, LEAF_COUNT) * LEAF_SIZE;
    if (below(program, 3)) {
        put(program, 0x03U << 26 | leaf / 4);
    } else {
        uint32_t through = below(program, 2) ? RA : 1;
        put(program, immediate_form(0x0d, ZERO, through, leaf));
        put(program, through << 21 | RA << 11 | 0x09);
    }
    put_operations(program, 2);
}

static void put_branch_back(struct program *program, uint32_t counter, uint32_t top)
{
    put(program, addiu(counter, counter, -1));
    put(program, immediate_form(0x07, counter, 0, (top - program->pc - 4) / 4));
    put_operations(program, 1);
}

static void put_inner_loop(struct program *program)
{
    put(program, addiu(INNER_TURNS_LEFT, ZERO, 3));
    uint32_t top = program->pc;
    put_forward_branch(program);
    put_call(program);
    put_branch_back(program, INNER_TURNS_LEFT, top);
}

/* A trap, or an access that strays past the end of memory, once the code has become hot. */
static void put_late_fault(struct program *program)
{
    uint32_t fault;
    if (below(program, 2)) {
        put(program, addiu(1, ZERO, 5));
        fault = TURNS_LEFT << 21 | 1 << 16 | 0x34;
    } else {
        put(program, immediate_form(0x0f, ZERO, 1, RAM_SIZE >> 16));
        put(program, 1 << 21 | TURNS_LEFT << 16 | 1 << 11 | 0x23);
        static const uint32_t accesses[] = {0x20, 0x21, 0x23, 0x28, 0x29, 0x2b};
        fault = immediate_form(accesses[below(program, JP_LENGTH(accesses))], 1, 2, 4);
    }
    if (below(program, 2))
        put(program, immediate_form(0x05, 2, 3, 1));
    put(program, fault);
}

static void put_system_call(struct program *program, enum system_call call)
{
    put(program, addiu(V0, ZERO, (int)call));
    put(program, addiu(A0, ZERO, 0));
    put(program, 0x0c);
}

static void generate(struct program *program)
{
    for (uint32_t leaf = 0; leaf < LEAF_COUNT; leaf++)
        put_leaf(program, leaf);
    program->pc = MAIN;
    for (uint32_t parts = 1 + below(program, 60); parts > 0; parts--) {
        uint32_t kind = below(program, 200);
        if (kind == 0)
            put_late_fault(program);
        else if (kind < 3)
            put_operations(program, TRACE_LIMIT);
        else if (kind < 80)
            put_operations(program, 1 + below(program, 8));
        else if (kind < 140)
            put_forward_branch(program);
        else if (kind < 185)
            put_call(program);
        else
            put_inner_loop(program);
    }
    put_system_call(program, CALL_PRESENT);
    put_branch_back(program, TURNS_LEFT, MAIN);
    put_system_call(program, CALL_EXIT);
    require_true(program->pc < LEAVES);
}

static void load_code(const struct program *program)
{
    memcpy(expected.ram, program->words, sizeof program->words);
    memcpy(actual.ram, program->words, sizeof program->words);
}

static void reset_machines(struct program *program)
{
    for (unsigned reg = 1; reg < REGISTER_COUNT; reg++)
        expected.reg[reg] = edgy_value(program);
    expected.reg[DATA_BASE] = DATA + DATA_SIZE / 2;
    expected.reg[MIRROR_BASE] = RAM_MIRROR + DATA + DATA_SIZE / 2;
    expected.reg[TURNS_LEFT] = TURNS;
    expected.pc = MAIN;
    memcpy(&actual, &expected, offsetof(struct machine, ram));
    for (unsigned i = 0; i < DATA_SIZE; i++)
        expected.ram[DATA + i] = actual.ram[DATA + i] = (uint8_t)below(program, 256);
    load_code(program);
}

static void compare(uint64_t seed, const struct jitprof_guest_stack *expected_calls,
                    const struct jitprof_guest_stack *actual_calls)
{
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        require(actual.reg[reg] == expected.reg[reg], "seed %ju: $%u is %08x, not %08x",
                (uintmax_t)seed, reg, actual.reg[reg], expected.reg[reg]);
    assert_int_equal(actual.stop, expected.stop);
    assert_int_equal(actual.pc, expected.pc);
    assert_ptr_equal(actual.fault, expected.fault);
    assert_memory_equal(actual.ram + DATA, expected.ram + DATA, DATA_SIZE);
    assert_memory_equal(actual.ram + RAM_SIZE - 256, expected.ram + RAM_SIZE - 256, 256);
    assert_int_equal(actual_calls->depth, expected_calls->depth);
    assert_memory_equal(actual_calls->calls, expected_calls->calls,
                        JP_MIN(actual_calls->depth, JITPROF_GUEST_SLOTS) * sizeof(uint64_t));
}

struct totals {
    unsigned optimized, invalidated, flushes, faults, overflows;
};

/* Compares after each turn of the main loop. Halfway through, one leaf is rewritten. */
static void run_both(uint64_t seed, size_t cache_size, struct totals *totals)
{
    static struct program program;
    program = (struct program){.random = seed};
    generate(&program);
    reset_machines(&program);
    struct recompiler *recompiler = recompiler_open(&actual, NULL, cache_size, true);
    struct jitprof_guest_stack expected_calls, actual_calls;
    jitprof_guest_stack_init(&expected_calls);
    jitprof_guest_stack_init(&actual_calls);
    do {
        expected.stop = actual.stop = RUNNING;
        interpreter_run(&expected, &expected_calls);
        recompiler_run(recompiler, &actual_calls);
        compare(seed, &expected_calls, &actual_calls);
        if (expected.reg[TURNS_LEFT] == TURNS / 2) {
            put_leaf(&program, 0);
            load_code(&program);
            recompiler_invalidate(recompiler, LEAVES, LEAF_SIZE);
        }
    } while (expected.stop == STOP_PRESENT);

    totals->optimized += recompiler->counts.optimized;
    totals->invalidated += recompiler->counts.invalidated;
    totals->flushes += recompiler->counts.flushes;
    totals->faults += expected.stop == STOP_FAULT;
    totals->overflows += expected_calls.depth > JITPROF_GUEST_SLOTS;
    recompiler_close(recompiler);
}

TEST(both_tiers_agree_with_the_interpreter)
{
    struct totals totals = {0};
    for (uint64_t seed = 1; seed <= 1000; seed++)
        run_both(seed, JP_MIB, &totals);
    require_true(totals.optimized > 10000 && totals.invalidated > 1000);
    require_true(totals.faults > 50 && totals.faults < 500 && totals.overflows > 50);
}

TEST(a_cache_that_keeps_filling_up_changes_nothing)
{
    struct totals totals = {0};
    for (uint64_t seed = 5001; seed <= 5150; seed++)
        run_both(seed, SMALLEST_CACHE, &totals);
    require_true(totals.flushes > 100 && totals.optimized > 100);
}
