/* Many blocks, and many generations of one. */
#include "support/report.h"

#include "profile/load.h"

#include <sys/resource.h>

static long peak_megabytes_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss / 1024;
}

TEST(half_a_million_blocks_cost_one_file_and_little_memory)
{
    run_ok("fakejit dump buffered await profile.jitprof many 500000 run 64 100 run 31999936 100 & "
           "jitprof record -p $!; rm jit-*.dump");
    assert_in_range(peak_megabytes_of_children(), 1, 75);
    json_t *profile = report("");
    assert_near(report_sum(profile, "block_499999", "self"), 100, 20);
    assert_int_equal(report_count(profile, "lost"), 0);
    assert_int_equal(report_count(json_object_get(profile, "code"), "blocks"), 500000);
    assert_string_equal(run_ok("ls -A").out, "profile.jitprof\n");
}

/* The two kinds of block loop at different offsets, so each sample's address tells its true owner.
 */
TEST(no_sample_goes_to_a_neighbouring_generation)
{
    run_ok("jitprof record -- fakejit dump buffered churn 20000");
    struct jp_profile profile = {0};
    struct jp_input input;
    assert_int_equal(jp_input_open(&input, "profile.jitprof", NULL), 0);
    assert_int_equal(jp_profile_add(&profile, &input, &(struct jp_load_options){0}, NULL), 0);
    size_t in_first_half[2] = {0};
    JP_EACH (sample, &profile.samples) {
        const struct jp_place *place = jp_node_place(&profile, sample->stack);
        const struct jp_function *function = jp_node_function(&profile, sample->stack);
        bool is_odd = jp_span_starts(jp_profile_text(&profile, function->name), "odd");
        if (function->kind != JP_KIND_GUEST || place->offset < 16)
            continue;
        /* An odd block only passes through its first half, and an even one never leaves it. */
        assert_true(is_odd || place->offset < 32);
        in_first_half[is_odd] += place->offset < 32;
    }
    assert_true(in_first_half[false] > 200);
    assert_true(in_first_half[true] <= 5);
    jp_input_close(&input);
    jp_profile_free(&profile);
}
