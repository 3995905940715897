#include "sample/walking.h"

static struct generated block;

static NOINLINE const struct stack *run_block(void)
{
    const struct stack *stack = walk_at(block.start, block.call, NULL);
    KEEP_FRAME();
    return stack;
}

static void begin(struct jitprof_guest_stack *guest)
{
    walking_begin(false);
    block = generate(STYLE_SP, NULL);
    walking_announce(&block, true);
    jitprof_guest_stack_init(guest);
    walking_set_landmark(JP_LANDMARK_GUEST_STACK, guest);
}

TEST(calls_come_innermost_first_and_join_the_frame_that_holds_them)
{
    struct jitprof_guest_stack guest;
    begin(&guest);
    require_true(run_block()->guest_depth == 0);
    jitprof_guest_push(&guest, 0);
    jitprof_guest_push(&guest, UINT64_C(0xffffffff80001000));
    const struct stack *stack = run_block();
    require_true(stack->flags == 0 && stack->guest_depth == 2);
    require_true(stack->guest_frames[0] == UINT64_C(0xffffffff80001000) && !stack->guest_frames[1]);
    assert_int_equal(stack->guest_owner, 3); /* after the block, walk_at and run_block */

    jitprof_guest_at(&guest, 0x400);
    stack = run_block();
    require_true(stack->guest_depth == 3 && stack->guest_frames[0] == 0x400);
    assert_int_equal(stack->flags, JP_SAMPLE_INTERPRETING);
}

TEST(overflow_is_marked_and_heals_and_underflow_does_no_harm)
{
    struct jitprof_guest_stack guest;
    begin(&guest);
    jitprof_guest_pop(&guest);
    for (uint64_t i = 0; i < 1000; i++)
        jitprof_guest_push(&guest, i);
    const struct stack *stack = run_block();
    require_true(stack->flags == JP_SAMPLE_GUEST_CUT && stack->guest_depth == JITPROF_GUEST_SLOTS);
    while (guest.depth > JITPROF_GUEST_SLOTS)
        jitprof_guest_pop(&guest);
    stack = run_block();
    require_true(stack->flags == 0 && stack->guest_depth == JITPROF_GUEST_SLOTS);
    for (uint64_t i = 0; i < JITPROF_GUEST_SLOTS; i++)
        assert_int_equal(stack->guest_frames[i], JITPROF_GUEST_SLOTS - 1 - i);

    guest.depth = UINT32_MAX;
    stack = run_block();
    require_true(stack->flags == JP_SAMPLE_GUEST_CUT && stack->guest_depth == 0);
}

TEST(what_is_not_a_live_guest_stack_is_not_read)
{
    struct jitprof_guest_stack guest;
    begin(&guest);
    jitprof_guest_push(&guest, 0x100);
    walking_declare_arena(JITPROF_FRAME_UNKNOWN);
    walking_announce(&block, false);
    const struct stack *stack = run_block();
    require_true(stack->flags == JP_SAMPLE_CUT && stack->guest_depth == 1);
    assert_int_equal(stack->guest_owner, stack->depth);

    snapshot_settings.stack_size = 16;
    require_true(run_block()->flags & JP_SAMPLE_GUEST_CUT && run_block()->guest_depth == 0);
    snapshot_settings.stack_size = 64 * JP_KIB;
    guest.seal = 0;
    require_true(run_block()->guest_depth == 0);
    jitprof_guest_stack_init(&guest);
    jitprof_guest_push(&guest, 0x100);
    walking_set_landmark(JP_LANDMARK_GUEST_STACK, NULL);
    require_true(run_block()->guest_depth == 0);
}
