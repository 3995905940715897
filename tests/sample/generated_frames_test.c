/* Stops generated code at every instruction, and compares the walk with the true stack. */
#include "base/machine.h"
#include "events/frames.h"
#include "sample/walking.h"
#include "walk/instructions.h"

#include <sys/resource.h>
#include <unistd.h>

struct nest {
    struct generated functions[4]; /* each calls the next */
    size_t count;
};

static struct nest nest_of(size_t count, const enum frame_style *styles)
{
    struct nest nest = {.count = count};
    for (size_t i = count; i-- > 0;)
        nest.functions[i] = generate(styles[i], i + 1 < count ? nest.functions[i + 1].call : NULL);
    return nest;
}

#define NEST(...) \
    nest_of(JP_LENGTH(((enum frame_style[]){__VA_ARGS__})), (enum frame_style[]){__VA_ARGS__})

static void announce_nest(const struct nest *nest, bool declares)
{
    for (size_t i = 0; i < nest->count; i++)
        walking_announce(&nest->functions[i], declares);
}

/* Whether the stack at one instruction is whole. It must be right as far as it goes. */
static bool check_instruction(const struct nest *nest, size_t level, size_t offset)
{
    static struct stack callers;
    uint8_t *pc = nest->functions[level].start + offset;
    const struct stack *stack = walk_at(pc, nest->functions[0].call, &callers);
    require_true(stack->frames[0] == (uintptr_t)pc);
    uint32_t at = 1;
    while (level-- > 0) {
        uint64_t expected = nest->functions[level].return_address;
        require(!expected || at >= stack->depth || stack->frames[at] == expected,
                "at %p, frame %u is %#lx and not %#lx", (void *)pc, at, stack->frames[at],
                expected);
        at += expected != 0;
    }
    require(at >= stack->depth || stack->frames[at] - (uintptr_t)walk_at < 1024,
            "at %p, frame %u is not in the function that entered", (void *)pc, at);
    assert_right_or_cut(stack, at + 1, &callers);
    return is_whole(stack);
}

/* The percentage of instructions with a whole stack. */
static double check_nest(const struct nest *nest)
{
    double whole = 0, all = 0;
    for (size_t level = 0; level < nest->count; level++)
        for (size_t i = 0; i < nest->functions[level].instruction_count; i++, all++)
            whole += check_instruction(nest, level, nest->functions[level].offsets[i]);
    return 100 * whole / all;
}

TEST(declared_frames_are_whole_at_every_instruction)
{
    walking_begin(false);
    struct nest nest = NEST(STYLE_SP, STYLE_CHAIN, STYLE_STUB, STYLE_BARE);
    announce_nest(&nest, true);
    assert_near(check_nest(&nest), 100, 0);
}

TEST(unwind_records_of_a_jitdump_are_followed)
{
    walking_begin(false);
    struct nest nest = NEST(STYLE_CHAIN, STYLE_SP, STYLE_STUB, STYLE_SP);
    for (size_t i = 0; i < nest.count; i++) {
        const struct generated *function = &nest.functions[i];
        uint64_t start = (uintptr_t)function->start;
        struct jp_buffer frames = {0}, record = {0};
        require_true(
            !jp_frames_pack(&frames, function->rules, function->rule_count, function->size, NULL));
        jp_frames_put_jitdump_unwind(&record, &(struct jp_framed_code){start, function->size,
                                                                       jp_buffer_span(&frames),
                                                                       start, JP_HOST_MACHINE});
        struct jp_code code = {start, function->size, .source = JP_SOURCE_JITDUMP,
                               .eh_frame = {record.data, record.size - JP_EH_FRAME_HEADER_SIZE}};
        walking_emit((struct jp_event){JP_EVENT_CODE, .code = code});
        /* The same JIT's perf map must not displace what its dump said. */
        code = (struct jp_code){start, function->size, .source = JP_SOURCE_PERFMAP};
        walking_emit((struct jp_event){JP_EVENT_CODE, .code = code});
        jp_buffer_free(&frames);
        jp_buffer_free(&record);
    }
    assert_near(check_nest(&nest), 100, 0);
}

TEST(one_chain_rule_covers_prologues_and_epilogues)
{
    struct nest nest = NEST(STYLE_CHAIN, STYLE_CHAIN, STYLE_CHAIN);
    walking_begin(true);
    walking_declare_arena(JITPROF_FRAME_CHAIN);
    require_true(check_nest(&nest) >= 80);
    walking_begin(false);
    walking_declare_arena(JITPROF_FRAME_CHAIN);
    require_true(check_nest(&nest) >= 25);
}

TEST(undeclared_code_is_right_or_cut_in_every_combination)
{
    for (unsigned choice = 0; choice < 4 * 4 * 3; choice++) {
        struct nest nest = NEST(choice % 4, choice / 4 % 4, choice / 16);
        for (int knowledge = 0; knowledge < 3; knowledge++) {
            walking_begin(knowledge > 0);
            if (knowledge > 1)
                announce_nest(&nest, false);
            double whole = check_nest(&nest);
            if (choice == STYLE_CHAIN * (1 + 4 + 16) && knowledge > 1)
                require(whole >= 80, "%g%% of the stacks through frame pointers are whole", whole);
        }
    }
}

TEST(a_function_pointer_in_a_frame_does_not_cut_it_but_a_return_address_does)
{
#if defined(__x86_64__)
    walking_begin(true);
    struct nest nest = NEST(STYLE_ENTRY, STYLE_CHAIN);
    require_true(check_instruction(&nest, 1, nest.functions[1].offsets[1]));

    /* The nearest prologue is the leaf's, and its frame would span the middle one's caller. */
    nest = NEST(STYLE_CHAIN, STYLE_PUSH, STYLE_ENTRY);
    require_true(!check_instruction(&nest, 2, 0));
    check_nest(&nest);
#else
    test_skip("prologues are measured on x86-64 only");
#endif
}

TEST(every_form_of_call_is_recognised_from_behind)
{
    static const struct jp_span calls[] = {{"\xe8\1\2\3\4", 5},        {"\xff\xd0", 2},
                                           {"\x41\xff\xd4", 3},        {"\xff\x10", 2},
                                           {"\xff\x14\x24", 3},        {"\xff\x55\x08", 3},
                                           {"\xff\x54\x24\x08", 4},    {"\xff\x15\1\2\3\4", 6},
                                           {"\xff\x90\1\2\3\4", 6},    {"\xff\x14\xc5\1\2\3\4", 7},
                                           {"\xff\x94\x24\1\2\3\4", 7}};
    for (size_t i = 0; i < JP_LENGTH(calls); i++) {
        require(jp_x86_64_may_follow_call(calls[i]), "call %zu", i);
        require(!jp_x86_64_may_follow_call(jp_span_head(calls[i], calls[i].size - 1)),
                "the start of call %zu", i);
    }
    require_true(!jp_x86_64_may_follow_call(jp_span_of("\xff\xe0"))); /* jmp rax */
}

TEST(rules_follow_their_code_through_moves_removals_and_forks)
{
    walking_begin(false);
    struct nest nest = NEST(STYLE_SP);
    struct generated *function = &nest.functions[0], copy = *function;
    uint64_t start = (uintptr_t)function->start, size = function->size;
    size_t body = function->offsets[3];
    copy.start += 4096;
    walking_announce(&copy, true);
    require_true(!check_instruction(&nest, 0, body));
    walking_emit((struct jp_event){JP_EVENT_MOVE, .move = {start + 4096, start, size}});
    require_true(check_instruction(&nest, 0, body));

    walking_emit((struct jp_event){JP_EVENT_REMOVE, .remove = {start, size, .owner = 7}});
    require_true(check_instruction(&nest, 0, body));
    walking_emit((struct jp_event){JP_EVENT_FORK, 1, .task = {.parent_pid = (uint32_t)getpid()}});
    walking_emit((struct jp_event){JP_EVENT_REMOVE, .remove = {start + 1, 1, 0}});
    require_true(!check_instruction(&nest, 0, body));
    snapshot_settings.pid = 1;
    require_true(check_instruction(&nest, 0, body));
    walking_emit((struct jp_event){JP_EVENT_EXEC, 1, .task = {.parent_pid = 0}});
    require_true(!check_instruction(&nest, 0, body));
}

TEST(a_block_overrides_its_arena_and_may_end_the_stack)
{
    walking_begin(false);
    struct nest nest = NEST(STYLE_SP, STYLE_SP);
    walking_declare_arena(JITPROF_FRAME_OUTERMOST);
    walking_announce(&nest.functions[1], true);
    const struct stack *stack = walk_at(nest.functions[1].start, nest.functions[0].call, NULL);
    require_true(is_whole(stack) && stack->depth == 2);
    walking_declare_arena(JITPROF_FRAME_UNKNOWN);
    stack = walk_at(nest.functions[1].start, nest.functions[0].call, NULL);
    require_true(!is_whole(stack) && stack->depth == 2);
}

static struct generated anchored[2];
static const struct jitprof_anchor *outer_anchor;
static const struct stack *anchored_stack;
static struct stack outer_callers;

static void run_loop(uint64_t level);

static void reenter(uint64_t count)
{
    (void)count;
    run_loop(1);
    KEEP_FRAME();
}

static NOINLINE void run_loop(uint64_t level)
{
    struct jitprof_anchor anchor;
    jitprof_anchor_save(&anchor, outer_anchor);
    walking_set_landmark(JP_LANDMARK_ANCHOR, outer_anchor = &anchor);
    if (level == 0) {
        trace_callers(&outer_callers);
        anchored[0].call(1);
    } else {
        anchored_stack =
            walk_at(anchored[1].start + anchored[1].offsets[3], anchored[1].call, NULL);
    }
    outer_anchor = NULL;
}

TEST(anchors_lead_out_of_code_without_rules_even_when_nested)
{
    walking_begin(false);
    walking_declare_arena(JITPROF_FRAME_ANCHOR);
    anchored[0] = generate(STYLE_SP, reenter);
    anchored[1] = generate(STYLE_SP, NULL);
    run_loop(0);
    const uint64_t *frames = anchored_stack->frames;
    require_true(is_whole(anchored_stack) && frames[3] == anchored[0].return_address);
    require_true(frames[1] == frames[4] && frames[2] - (uintptr_t)reenter < 256);
    assert_right_or_cut(anchored_stack, 5, &outer_callers);

    struct jitprof_anchor unsealed;
    jitprof_anchor_save(&unsealed, NULL);
    unsealed.seal++;
    walking_set_landmark(JP_LANDMARK_ANCHOR, &unsealed);
    const struct stack *stack = walk_at(anchored[1].start, anchored[1].call, NULL);
    require_true(!is_whole(stack) && stack->depth == 1);
}

static long peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

TEST(a_million_blocks_take_little_memory_and_replacing_them_no_more)
{
#ifdef __SANITIZE_ADDRESS__
    test_skip("AddressSanitizer keeps freed memory");
#endif
    walking_begin(false);
    long before = peak_megabytes(), peaks[3];
    struct jp_buffer frames = {0};
    for (uint32_t round = 0; round < 3; round++) {
        for (uint32_t i = 0; i < 1000000; i++) {
            jp_buffer_clear(&frames);
            jp_frames_put(&frames, 0,
                          jitprof_frame_sp(0, 8 * (i % 100 ? i % 16 : i + round), 0, 0));
            walking_emit((struct jp_event){
                JP_EVENT_CODE, 1, .code = {4096 + i * 64, 64, .frames = jp_buffer_span(&frames)}});
        }
        peaks[round] = peak_megabytes() - before;
    }
    jp_buffer_free(&frames);
    require(peaks[0] <= 30 && peaks[2] <= peaks[1] + 2 && peaks[2] <= 60, "%ld, %ld and %ld MB",
            peaks[0], peaks[1], peaks[2]);
}

TEST(bad_declarations_are_refused_with_their_cause)
{
    static const struct {
        struct jitprof_frame_rule rule;
        const char *cause;
    } cases[] = {
        {{3, JITPROF_FRAME_SP, 0, 0, 0}, "below that of the rule before"},
        {{65, JITPROF_FRAME_SP, 0, 0, 0}, "beyond the end"},
        {{8, 99, 0, 0, 0}, "base is unknown"},
        {{8, JITPROF_FRAME_CHAIN, 8, 0, 0}, "only the bases"},
        {{8, JITPROF_FRAME_SP, 12, 0, 0}, "multiples of 8"},
        {{8, JITPROF_FRAME_FP, 1U << 30, 0, 0}, "below 1 GiB"},
        {{8, JITPROF_FRAME_SP, 8, 16, 0}, "below the stack pointer"},
    };
    struct jp_buffer packed = {0};
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        struct jitprof_frame_rule rules[] = {jitprof_frame_sp(4, 0, 0, 0), cases[i].rule};
        struct jp_error error;
        assert_int_equal(jp_frames_pack(&packed, rules, 2, 64, &error), JITPROF_EINVAL);
        assert_contains(error.message, "frame rule 1");
        assert_contains(error.message, cases[i].cause);
        assert_int_equal(packed.size, 0);
    }
    jp_buffer_free(&packed);
}
