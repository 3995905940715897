/* annotate and diff on real recordings of the example recompiler. */
#include "support/report.h"

static void record(const char *path, unsigned frames)
{
    if (!test_file_exists(JP_BUILD_DIR "/guests/maze.elf"))
        test_skip("the example recompiler is not built for this host");
    run_ok("jitprof record -o %s -- mips " JP_BUILD_DIR "/guests/maze.elf %u", path, frames);
}

/* The samples on the function's guest instructions, each of which must be decoded. */
static double samples_in_listing(json_t *block, const char *function)
{
    double samples = 0;
    size_t index;
    json_t *step;
    json_array_foreach (json_object_get(block, "steps"), index, step) {
        const char *name = json_string_value(json_object_get(step, "function"));
        if (!name || strcmp(name, function) != 0)
            continue;
        assert_non_null(json_object_get(step, "text"));
        samples += json_number_value(json_array_get(json_object_get(step, "self"), 0));
    }
    return samples;
}

TEST(a_listing_holds_all_samples_of_a_followed_function)
{
    record("profile.jitprof", 600);
    const char *listing = run_ok("jitprof annotate profile.jitprof texel --format json").out;
    double samples = 0;
    size_t index;
    json_t *block;
    json_t *blocks = json_object_get(parse_json(listing), "blocks");
    json_array_foreach (blocks, index, block)
        samples += samples_in_listing(block, "texel");
    assert_true(samples > 0);
    assert_near(samples, report_sum(report(""), "texel", "self"), 0);
    assert_contains(listing, "return texture[");
}

TEST(more_work_is_a_regression)
{
    record("old.jitprof", 200);
    record("new.jitprof", 1600);
    struct outcome outcome = run("jitprof diff old.jitprof new.jitprof --threshold 20");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "texel grew");
    assert_contains(outcome.err, "200 frames, then 1600");
}
