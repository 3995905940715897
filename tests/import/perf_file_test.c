/* perf.data files that are built to have a known answer. */
#include "import/input.h"

#include "import/perf_writer.h"
#include "import/transcript.h"
#include "support/report.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#define ARENA "map //anon @100\n"
#define AARCH64_REGISTERS UINT64_C(0x1ffffffff)
#define WORDS(...) ((uint64_t[]){__VA_ARGS__, 0})

static void save_perf(struct perf_file *file)
{
    struct jp_buffer bytes = perf_finish(file);
    save("perf.data", &bytes);
}

/* NULL if the file is refused. */
static const char *read_saved(void)
{
    struct jp_input input;
    if (jp_input_open(&input, "perf.data", NULL) != 0)
        return NULL;
    assert_int_equal(jp_input_read(&input, JP_ALL_TYPES, transcript_sink(), NULL), 0);
    const char *first = transcript();
    assert_int_equal(jp_input_read(&input, JP_ALL_TYPES, transcript_sink(), NULL), 0);
    assert_string_equal(transcript(), first);
    jp_input_close(&input);
    return first;
}

static const char *read_perf(struct perf_file *file)
{
    save_perf(file);
    const char *text = read_saved();
    require_true(text);
    return text;
}

static void map_arena(struct perf_file *file)
{
    perf_map(file, 100, 0x1000, 0x8000, "//anon");
}

/* "old" runs once, and "new" then three times in its place. */
static void record_reuse(struct perf_file *file, const char *dump_path)
{
    map_arena(file);
    perf_map(file, 200, 0x20000, 0x1000, dump_path);
    for (const uint64_t *time = WORDS(2700, 1500, 2500, 2600); *time; time++)
        perf_sample(file, *time, WORDS(0x1008));
    struct dump dump = {.image.big_endian = file->records.big_endian};
    dump_header(&dump);
    dump_load(&dump, 0x1000, 0x10, "old");
    dump_load(&dump, 0x1004, 0x10, "new");
    save("jit-7000007.dump", &dump.image.bytes);
}

static void assert_reuse_is_resolved(const char *arguments)
{
    json_t *profile = report(arguments);
    assert_int_equal(report_sum(profile, "old", "self"), 1);
    assert_int_equal(report_sum(profile, "new", "self"), 3);
}

TEST(every_form_and_byte_order_gives_the_same_profile)
{
    for (unsigned form = 0; form < 32; form++) {
        struct perf_file file = {.records.big_endian = form & 1,
                                 .is_piped = form & 2,
                                 .architecture = form & 4 ? "s390x" : NULL,
                                 .compressed_size = form & 24 ? 37 : 0,
                                 .pads_compressed = form & 16};
        record_reuse(&file, "/gone/jit-7000007.dump");
        save_perf(&file);
        assert_reuse_is_resolved("perf.data");
    }
}

TEST(a_dump_is_found_where_it_was_or_beside_the_file_or_without_its_marker)
{
    struct perf_file file = {.architecture = "x86_64"};
    record_reuse(&file, run_ok("printf $PWD/jit-7000007.dump").out);
    save_perf(&file);
    run_ok("mkdir moved && cp perf.data moved");
    assert_reuse_is_resolved("moved/perf.data");
    run_ok("mv jit-7000007.dump moved");
    assert_reuse_is_resolved("moved/perf.data");
    assert_contains(read_saved(), "jit-7000007.dump is missing");

    record_reuse(&file, "/some/other/file");
    save_perf(&file);
    assert_reuse_is_resolved("- <perf.data");
    assert_reuse_is_resolved("<(cat perf.data)");
}

TEST(a_containers_files_go_by_the_pid_that_it_saw)
{
    struct perf_file file = {.architecture = "x86_64"};
    record_reuse(&file, "/app/jit-1.dump");
    run_ok("mv jit-7000007.dump jit-1.dump && echo '2000 10 from the map' >perf-1.map");
    assert_contains(read_perf(&file), "code new 1004+10 @2000\ncode from the map 2000+10 @?\n");
}

TEST(code_from_after_the_recording_is_not_taken_for_another_clock)
{
    struct perf_file file = {.architecture = "x86_64"};
    record_reuse(&file, "/gone/jit-7000007.dump");
    struct dump dump = {.time = 100000000000, .index = 2};
    jp_put_span(&dump.image.bytes, test_read_file("jit-7000007.dump"));
    dump_load(&dump, 0x1000, 0x10, "much later");
    save("jit-7000007.dump", &dump.image.bytes);
    assert_lacks(read_perf(&file), "clock");
    assert_reuse_is_resolved("perf.data");
}

/* Each of four CPUs writes what it has in turn, and one is far behind. */
TEST(records_come_in_order_of_time_whatever_their_order_in_the_file)
{
    enum {
        COUNT = 40000,
        BURST = 1000
    };
    for (size_t compressed = 0; compressed < 2; compressed++) {
        struct perf_file file = {.architecture = "x86_64", .compressed_size = compressed * 200000};
        for (uint64_t i = 0; i < COUNT / 4 * 3; i++)
            perf_sample(&file, 1000 + 4 * (i / BURST / 3 * BURST + i % BURST) + i / BURST % 3,
                        WORDS(0x1000));
        for (uint64_t i = COUNT / 4; i-- > 0;)
            perf_sample(&file, 1000 + 4 * i + 3, WORDS(0x1000));
        map_arena(&file);
        struct jp_span rest = jp_span_of(read_perf(&file));
        require_true(jp_take_prefix(&rest, ARENA));
        for (uint64_t time = 1000, found; time < 1000 + COUNT; time++)
            require(jp_take_prefix(&rest, "sample 1000 cut @") && jp_take_decimal(&rest, &found) &&
                        found == time && jp_take_prefix(&rest, "\n"),
                    "no sample at %" PRIu64, time);
    }
}

TEST(a_chain_ends_before_an_address_that_is_no_code)
{
    struct perf_file file = {.architecture = "x86_64"};
    map_arena(&file);
    perf_map(&file, 100, 0x20000, 0x1000, "/gone/libc.so.6");
    perf_sample(&file, 200, WORDS(0x1000, 0x2000, 0xdead0000, 0x3000));
    perf_sample(&file, 300, WORDS(0x1000, 0x2000, 0x20010, 1));
    assert_contains(read_perf(&file), "sample 1000 2000 cut @200\nsample 1000 2000 20010 @300\n");
}

/* The copy holds a frame record of AArch64's or x86-64's, which leads to 0x2000. */
static const char *walk_copy(const char *architecture, uint64_t registers)
{
    struct perf_file file = {.architecture = architecture, .user_registers = registers};
    map_arena(&file);
    perf_sample(&file, 200, WORDS(0x1000, 1, 0x2000));
    return read_perf(&file);
}

TEST(stack_copies_of_an_unknown_cpu_give_no_stack)
{
    assert_contains(walk_copy("x86_64", 0xff0fff), "sample 1000 2000 cut @200\n");
    assert_contains(walk_copy(NULL, 0xff0fff), "sample 1000 2000 cut @200\n");
    const char *text = walk_copy("riscv64", 0xffffffff);
    assert_contains(text, "sample 1000 cut @200\n");
    assert_contains(text, "are not of x86-64 or AArch64");
    assert_contains(walk_copy(NULL, 0xffffffff), "sample 1000 cut @200\n");
    /* Here the link register contradicts the record, so the block may have no frame. */
    assert_contains(walk_copy("aarch64", AARCH64_REGISTERS), "sample 1000 cut @200\n");
}

TEST(a_binary_of_this_machine_is_not_taken_for_another_machines)
{
    const char *binary = JP_BIN_DIR "/fakejit";
    for (int has_id = 0; has_id < 2; has_id++) {
        struct perf_file file = {.architecture = "x86_64", .binary = has_id ? binary : NULL};
        perf_map(&file, 100, 0x100000, 0x10000, binary);
        for (uint64_t offset = 0; offset < 0x4000; offset += 0x40)
            perf_sample(&file, 200, WORDS(0x100000 + offset));
        save_perf(&file);
        assert_int_equal(report_count(report("perf.data"), "unnamed"), 256);
        assert_contains(run_ok("jitprof report -f json perf.data").out,
                        has_id ? "its build id differs" : "may not be the file that was recorded");
        if (has_id)
            assert_refused(run("jitprof report perf.data --host-symbols %s", binary), 1, "refused");
        else
            assert_true(report_count(report(test_format("perf.data --host-symbols %s", binary)),
                                     "unnamed") < 256);
    }
}

TEST(losses_count_once)
{
    struct perf_file file = {.architecture = "x86_64"};
    perf_record(&file, PERF_RECORD_LOST, 100, WORDS(1, 5));
    perf_record(&file, PERF_RECORD_LOST_SAMPLES, 200, WORDS(2));
    perf_record(&file, PERF_RECORD_LOST_SAMPLES, 0, WORDS(5));
    assert_string_equal(read_perf(&file), "lost 7\n");
    perf_record(&file, PERF_RECORD_LOST_SAMPLES, 0, WORDS(5));
    assert_string_equal(read_perf(&file), "lost 5\n");
}

TEST(unknown_records_and_the_data_after_a_trace_record_are_skipped)
{
    struct perf_file file = {.architecture = "x86_64"};
    perf_record(&file, 99, 50, WORDS(1, 2, 3));
    perf_record(&file, 71, 60, WORDS(13));
    jp_put_text(&file.records.bytes, "thirteen byte");
    map_arena(&file);
    assert_contains(read_perf(&file), ARENA);
}

TEST(a_map_without_times_gives_ambiguous_samples_in_little_memory)
{
    struct perf_file file = {.architecture = "x86_64"};
    map_arena(&file);
    for (uint64_t i = 0; i < 2000; i++)
        perf_sample(&file, 200 + i, WORDS(0x1000 + i));
    save_perf(&file);
    run_ok("{ yes '1000 400 same' | head -5000; seq -f '1400 3d0 block_%%g' 5000; } "
           ">perf-7000007.map");
    json_t *profile = report("perf.data");
    assert_int_equal(report_sum(profile, "same", "self"), 0x400);
    assert_int_equal(report_count(profile, "ambiguous"), 2000 - 0x400);
#ifndef __SANITIZE_ADDRESS__
    run_ok("ulimit -d 60000; jitprof report perf.data");
#endif
}

TEST(a_missing_or_empty_map_is_noted)
{
    struct perf_file file = {.architecture = "x86_64"};
    map_arena(&file);
    assert_contains(read_perf(&file), "There is no jit-PID.dump or perf-PID.map");
    run_ok("touch perf-7000007.map");
    assert_contains(read_saved(), "perf-7000007.map is empty");
}

TEST(a_map_that_dynarmic_emptied_names_nothing_with_certainty)
{
    struct perf_file file = {.architecture = "x86_64"};
    map_arena(&file);
    perf_sample(&file, 200, WORDS(0x1000));
    save_perf(&file);
    run_ok("echo '1000 10 a32_a00003000_le_fpcr00000000' >perf-7000007.map");
    assert_int_equal(report_count(report("perf.data"), "ambiguous"), 1);
    run_ok("sed -i '1i 2000 10 dynarmic_dispatcher' perf-7000007.map");
    assert_int_equal(report_sum(report("perf.data"), "a32_a00003000", "self"), 1);
}

static struct jp_buffer two_samples(unsigned form)
{
    struct perf_file file = {
        .architecture = "x86_64", .is_piped = form & 1, .compressed_size = form & 2 ? 50 : 0};
    map_arena(&file);
    perf_sample(&file, 200, WORDS(0x1000, 0x2000));
    perf_sample(&file, 300, WORDS(0x3000));
    return perf_finish(&file);
}

TEST(a_file_cut_anywhere_is_refused_or_gives_what_came_before)
{
    for (unsigned form = 0; form < 4; form++) {
        struct jp_buffer bytes = two_samples(form);
        bool had_first = false, was_noted = false;
        for (size_t size = 0; size <= bytes.size; size++) {
            test_write_file("perf.data", (struct jp_span){bytes.data, size});
            const char *text = read_saved();
            bool has_first = text && strstr(text, ARENA "sample 1000 2000 cut @200\n");
            require(has_first || !had_first, "form %u, cut at %zu", form, size);
            had_first = has_first;
            was_noted |= has_first && strstr(text, "ends within a record");
        }
        assert_true(was_noted);
        jp_buffer_free(&bytes);
    }
}

TEST(any_changed_byte_is_survived)
{
    uint64_t seed = 2;
    size_t intact = 0;
    for (unsigned form = 0; form < 4; form++) {
        struct jp_buffer bytes = two_samples(form);
        for (size_t i = 0; i < bytes.size; i++) {
            char kept = bytes.data[i];
            bytes.data[i] = (char)test_random(&seed);
            test_write_file("perf.data", jp_buffer_span(&bytes));
            const char *text = read_saved();
            intact += text && strstr(text, "sample 3000 cut @300");
            bytes.data[i] = kept;
        }
        jp_buffer_free(&bytes);
    }
    assert_true(intact > 500);
}

TEST(other_files_are_refused_with_their_cause)
{
    assert_refused(run("printf PERFILE2 | jitprof report -"), 1,
                   "standard input is damaged or cut short");
    assert_refused(run("jitprof report - </dev/null"), 1, "is empty");
    assert_refused(run("jitprof report /dev/zero"), 1, "is not a jitprof recording");
    assert_refused(run("jitprof report ."), 1, "is a folder");
    assert_refused(run("printf DTiJ | jitprof report -"), 1, "is a jitdump, which has no samples");
    assert_refused(run("echo 10 8 one | jitprof report -"), 1,
                   "is a perf map, which has no samples");
    assert_refused(run("echo | gzip | jitprof report -"), 1, "gzip -dc");
}
