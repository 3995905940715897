/* Which name a sample gets, in cases that need exact times. */
#include "timeline.h"

#include "base/clock.h"
#include "profile/load.h"

enum {
    SPACE = 256,
    STEPS = 1500,
    DEPTH = 7
};

/* The oracle: which block is at each address, as the library's contract has it. */
struct model {
    uint32_t at[SPACE]; /* 0: none */
    struct {
        uint64_t start, size;
        uint32_t owner;
    } blocks[STEPS + 1];
};

static void retire_overlapping(struct model *model, uint64_t start, uint64_t size, uint32_t owner)
{
    for (uint64_t address = start; address < start + size; address++) {
        uint32_t id = model->at[address];
        if (id && (owner == 0 || owner == model->blocks[id].owner))
            memset(&model->at[model->blocks[id].start], 0,
                   model->blocks[id].size * sizeof *model->at);
    }
}

static void place(struct model *model, uint32_t id, uint64_t start)
{
    retire_overlapping(model, start, model->blocks[id].size, 0);
    model->blocks[id].start = start;
    for (uint64_t i = 0; i < model->blocks[id].size; i++)
        model->at[start + i] = id;
}

static void change_code(struct model *model, uint32_t step, uint64_t *seed)
{
    uint64_t size = 1 + test_random(seed) % 24, start = test_random(seed) % (SPACE - 24);
    uint32_t owner = 1 + test_random(seed) % 2, moved = model->at[test_random(seed) % SPACE];
    uint64_t choice = test_random(seed) % 8;
    if (choice == 0) {
        timeline_emit(step,
                      (struct jp_event){JP_EVENT_REMOVE, .remove = {ARENA + start, size, owner}});
        retire_overlapping(model, start, size, owner);
    } else if (choice == 1 && moved) {
        uint64_t from = model->blocks[moved].start;
        timeline_emit(step, (struct jp_event){JP_EVENT_MOVE, .move = {ARENA + from, ARENA + start,
                                                                      model->blocks[moved].size}});
        retire_overlapping(model, from, 1, 0);
        place(model, moved, start);
    } else {
        timeline_code(step, (struct jp_code){start, size, jp_span_of(test_format("%u", step)),
                                             .owner = owner});
        model->blocks[step].size = size;
        model->blocks[step].owner = owner;
        place(model, step, start);
    }
}

static void check_against_model(uint64_t seed, uint64_t samples_one_in)
{
    static struct model model;
    static uint32_t expected[STEPS][DEPTH];
    memset(&model, 0, sizeof model);
    size_t count = 0;
    timeline_begin();
    for (uint32_t step = 1; step <= STEPS; step++) {
        if (test_random(&seed) % samples_one_in) {
            change_code(&model, step, &seed);
            continue;
        }
        uint64_t offsets[DEPTH];
        for (size_t i = 0; i < DEPTH; i++)
            expected[count][i] = model.at[offsets[i] = test_random(&seed) % (i < 3 ? SPACE : 4)];
        timeline_stack(step, 1, offsets, DEPTH);
        count++;
    }
    timeline_end();

    struct jp_profile profile = {0};
    struct jp_input input;
    assert_int_equal(jp_input_open(&input, "profile.jitprof", NULL), 0);
    assert_int_equal(jp_profile_add(&profile, &input, &(struct jp_load_options){0}, NULL), 0);
    assert_int_equal(profile.samples.count, count);
    for (size_t sample = 0; sample < count; sample++) {
        uint32_t node = profile.samples.items[sample].stack;
        for (size_t i = 0; i < DEPTH; i++, node = profile.nodes.items[node].parent)
            assert_span(jp_profile_text(&profile, jp_node_function(&profile, node)->name),
                        expected[sample][i] ? test_format("%u", expected[sample][i])
                                            : "[unnamed generated code]");
    }
    jp_input_close(&input);
    jp_profile_free(&profile);
}

TEST(every_frame_agrees_with_a_model_through_adds_moves_and_removals)
{
    for (uint64_t seed = 1; seed <= 60; seed++)
        check_against_model(seed, seed % 3 == 0 ? 2 : seed % 3 == 1 ? 10 : 200);
}

static void map_line(double earliest, double latest, const char *name)
{
    timeline_code(latest, (struct jp_code){0, 16, jp_span_of(name), JP_SOURCE_PERFMAP,
                                           .lateness = (uint64_t)((latest - earliest) * 1e6)});
}

TEST(a_sample_is_ambiguous_only_while_a_line_was_on_its_way)
{
    timeline_begin();
    map_line(4.5, 9.5, "first");
    map_line(19.5, 22.5, "second");
    map_line(29.5, 32.5, "second");
    timeline_samples(0, 40, 0);
    timeline_end();
    json_t *profile = report("");
    assert_int_equal(report_sum(profile, "first", "self"), 20);
    assert_int_equal(report_count(profile, "ambiguous"), 3);
    assert_int_equal(report_sum(profile, "second", "self"), 17);
    assert_int_equal(report_count(profile, "named_late"), 3);
}

TEST(a_map_adds_only_what_the_dump_lacks)
{
    timeline_begin();
    timeline_code(0, (struct jp_code){0, 16, jp_span_of("m:twin/0"), JP_SOURCE_JITDUMP, .tier = 1});
    map_line(1.5, 1.6, "$m:twin/0");
    map_line(9.5, 9.6, "lost from the dump");
    timeline_samples(0, 30, 0);
    timeline_end();
    assert_int_equal(report_sum(report("--by tier"), "tier 1", "self"), 10);
    assert_int_equal(report_sum(report(""), "lost from", "self"), 20);
}

TEST(a_removal_is_not_undone_by_the_same_block_in_another_output)
{
    timeline_begin();
    timeline_code(0, (struct jp_code){0, 16, jp_span_of("block"), .owner = 7});
    timeline_code(0, (struct jp_code){0, 16, jp_span_of("block"), .source = JP_SOURCE_JITDUMP});
    map_line(0.1, 0.2, "block");
    timeline_emit(9.5, (struct jp_event){JP_EVENT_REMOVE, .remove = {ARENA, 16, 7}});
    timeline_samples(0, 30, 0);
    timeline_end();
    assert_int_equal(report_count(report(""), "unnamed"), 20);
}

TEST(a_child_keeps_the_code_of_the_fork_and_a_reused_pid_does_not)
{
    timeline_begin();
    timeline_block(0, "before", 0, 16);
    timeline_block(2, "after", 0, 16);
    timeline.pid = 2;
    timeline_emit(1, (struct jp_event){JP_EVENT_FORK, .task = {.parent_pid = 1, .parent_tid = 1}});
    timeline_samples(3, 5, 0);
    timeline_emit(10, (struct jp_event){.type = JP_EVENT_EXEC});
    timeline_samples(11, 2, 0);
    timeline_emit(20, (struct jp_event){JP_EVENT_FORK, .task = {.parent_pid = 1, .parent_tid = 1}});
    timeline_samples(21, 3, 0);
    timeline_end();
    json_t *profile = report("");
    assert_int_equal(report_sum(profile, "before", "self"), 5);
    assert_int_equal(report_sum(profile, "[unknown address]", "self"), 2);
    assert_int_equal(report_sum(profile, "after", "self"), 3);
}

TEST(a_library_loaded_over_freed_code_takes_its_addresses)
{
    timeline_begin();
    timeline_block(0, "block", 0, 16);
    timeline_samples(1, 4, 0);
    struct jp_span path = jp_span_of("/lib/libz.so"), id = jp_span_of("id");
    timeline_emit(
        10, (struct jp_event){JP_EVENT_MAP, .map = {ARENA, 4096, 0x2000, path, .build_id = id}});
    timeline_emit(
        0, (struct jp_event){JP_EVENT_SYMBOL,
                             .symbol = {0x2000, 32, jp_span_of("inflate"), path, .build_id = id}});
    timeline_samples(11, 6, 0);
    timeline_end();
    json_t *profile = report("");
    assert_int_equal(report_sum(profile, "block", "self"), 4);
    assert_int_equal(report_sum(profile, "inflate", "self"), 6);
}

TEST(a_stack_is_cut_at_a_return_address_that_is_no_code)
{
    timeline_begin();
    timeline_block(0, "leaf", 0, 16);
    timeline_block(0, "bystander", 16, 16);
    timeline_samples(1, 5, 0, 9 * ARENA, 16);
    timeline_end();
    json_t *profile = report("");
    assert_int_equal(report_count(profile, "cut_stacks"), 5);
    assert_int_equal(report_sum(profile, "bystander", "total"), 0);
}
