/* The limits in docs/limits.md: input at one works, and input beyond it is refused with the cause,
 * both within a cap on memory and on CPU time. */
#include "base/clock.h"
#include "base/file.h"
#include "events/layout.h"
#include "import/input.h"
#include "import/jitdump_records.h"
#include "import/perfmap.h"
#include "profile/profile.h"
#include "profile/timeline.h"
#include "symbols/demangle.h"
#include "warmstart/format.h"
#include "warmstart/ryujinx.h"

#include <fcntl.h>
#include <jitprof/jitprof.h>
#include <sys/mman.h>
#include <unistd.h>

#define SMALL 128 /* MiB of address space, of which the tool's libraries take about 30 */
#define MANY 100000

/* The time is far above what any of these takes, and far below what quadratic work would. */
static struct outcome capped(unsigned mebibytes, const char *command)
{
    return run("ulimit -v %u -t 10; set -e; %s", mebibytes * 1024, command);
}

static const char *capped_ok(unsigned mebibytes, const char *command)
{
    struct outcome outcome = capped(mebibytes, command);
    require(outcome.status == 0, "status %d from: %s\n%s", outcome.status, command, outcome.err);
    return test_format("%s%s", outcome.out, outcome.err);
}

static void assert_counts(unsigned mebibytes, double samples, double unnamed)
{
    json_t *profile = parse_json(capped_ok(mebibytes, "jitprof report --format json"));
    assert_near(report_count(profile, "samples"), samples, 0);
    assert_near(report_count(profile, "unnamed"), unnamed, 0);
}

static void run_every_view(unsigned mebibytes)
{
    capped_ok(mebibytes, "exec >/dev/null; jitprof report; jitprof annotate;"
                         "for way in callers callees; do jitprof report --tree $way -f json; done;"
                         "for format in folded pprof firefox perfmap; do"
                         "  jitprof export --format $format -o out; done;"
                         "jitprof html -o out; jitprof diff profile.jitprof profile.jitprof");
}

static struct jp_span repeated(char byte, size_t size)
{
    return (struct jp_span){memset(test_keep(malloc(size)), byte, size), size};
}

static void append(const char *path, struct jp_span bytes)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    require_true(jp_write_all(fd, bytes));
    close(fd);
}

/* A file that starts with `head`, and takes no space beyond that. */
static void write_sparse(const char *path, const char *head, size_t size)
{
    test_write_file(path, jp_span_of(head));
    require_true(truncate(path, (off_t)size) == 0);
}

/* ---- Recordings ---- */

static void write_one_sample(void)
{
    timeline_begin();
    timeline_block(0, "block", 0, 16);
    timeline_samples(1, 1, 0);
    timeline_end();
}

static void append_record(enum jp_event_type type, size_t size, struct jp_span body)
{
    struct jp_buffer record = {0};
    jp_put_fixed(&record, type, 1);
    jp_put_fixed(&record, size, 4);
    jp_put_span(&record, body);
    append("profile.jitprof", jp_buffer_span(&record));
    jp_buffer_free(&record);
}

TEST(the_deepest_stacks_work_in_every_view)
{
    uint64_t host[JP_STACK_LIMIT], guest[JP_STACK_LIMIT];
    timeline_begin();
    for (uint64_t i = 0; i < JP_STACK_LIMIT; i++) {
        timeline_block(0, test_format("f%d", (int)i), 16 * i, 16);
        host[i] = ARENA + 16 * i + 1;
        guest[i] = 0x1000 + 4 * i;
    }
    for (uint32_t i = 0; i < 20; i++)
        timeline_emit(1 + i, (struct jp_event){JP_EVENT_SAMPLE,
                                               .sample = {host + i, JP_STACK_LIMIT - i, guest,
                                                          JP_STACK_LIMIT, .guest_owner = 500}});
    timeline_end();
    assert_counts(SMALL, 20, 0);
    run_every_view(SMALL);
}

TEST(a_deeper_stack_ends_the_recording)
{
    write_one_sample();
    struct jp_buffer body = {0};
    jp_put_span(&body, repeated(0, sizeof(uint64_t) + 3)); /* the time, the task and the root */
    jp_put_varint(&body, JP_STACK_LIMIT + 1);
    jp_put_span(&body, repeated(2, JP_STACK_LIMIT + 1));
    append_record(JP_EVENT_SAMPLE, body.size, jp_buffer_span(&body));
    jp_buffer_free(&body);
    assert_contains(capped_ok(SMALL, "jitprof report -f json"), "more than 1024 frames");
    assert_counts(SMALL, 1, 0);
}

TEST(the_size_that_a_record_claims_costs_nothing)
{
    write_one_sample();
    append_record(JP_EVENT_NOTE, JP_RECORD_LIMIT, repeated(0, 16));
    assert_counts(SMALL, 1, 0);
    write_one_sample();
    append_record(JP_EVENT_NOTE, JP_RECORD_LIMIT + 1, repeated(0, 16));
    require_true(truncate("profile.jitprof", 2 * JP_RECORD_LIMIT) == 0);
    assert_contains(capped_ok(SMALL, "jitprof report -f json"), "larger than 1024 MiB");
}

TEST(the_largest_block_is_recorded_and_reported)
{
    struct jitprof_options options = {sizeof options, .flags = JITPROF_IGNORE_ENVIRONMENT,
                                      .outputs = JITPROF_PERFMAP, .perfmap_directory = "."};
    const char *code =
        mmap(NULL, JITPROF_SIZE_LIMIT, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct jitprof *jp;
    assert_int_equal(jitprof_open(&jp, &options), 0);
    assert_int_equal(jitprof_add(jp, code, JITPROF_SIZE_LIMIT, "huge"), 0);
    assert_int_equal(jitprof_add(jp, code, JITPROF_SIZE_LIMIT + 1, "huge"), JITPROF_ELIMIT);
    jitprof_close(jp);

    timeline_begin();
    timeline_code(0, (struct jp_code){0, JITPROF_SIZE_LIMIT, jp_span_of("huge"),
                                      .bytes = {code, JITPROF_SIZE_LIMIT}});
    timeline_samples(1, 1, 0);
    timeline_end();
    assert_contains(capped_ok(640, "jitprof annotate"), "huge");
}

TEST(the_largest_block_that_is_listed_whole)
{
    timeline_begin();
    timeline_emit(0, (struct jp_event){JP_EVENT_MAP, .map = {ARENA, .size = 2 * JP_LISTING_LIMIT}});
    timeline_code(0, (struct jp_code){0, JP_LISTING_LIMIT, jp_span_of("large"),
                                      .bytes = repeated('\xb8', JP_LISTING_LIMIT)});
    timeline_samples(1, 1, 0);
    timeline_end();
    assert_contains(capped_ok(4 * SMALL, "jitprof annotate"), "mov eax");
}

TEST(sixteen_events_fit_and_a_seventeenth_is_refused)
{
    const uint64_t pc = ARENA;
    timeline_begin();
    timeline_block(0, "block", 0, 16);
    for (uint32_t i = 0; i <= JP_COUNTER_LIMIT; i++) {
        timeline_emit(
            1, (struct jp_event){JP_EVENT_COUNTER,
                                 .counter = {i, jp_span_of(i ? test_format("e%u", i) : "cpu-time"),
                                             .period = JP_MILLISECOND}});
        timeline_emit(1, (struct jp_event){JP_EVENT_SAMPLE, .sample = {&pc, 1, .counter = i}});
    }
    timeline_end();
    json_t *profile = parse_json(capped_ok(SMALL, "jitprof report -f json"));
    assert_int_equal(json_array_size(json_object_get(profile, "events")), JP_COUNTER_LIMIT);
    assert_contains(capped_ok(SMALL, "jitprof report -f json"), "more than 16 events");
    run_every_view(SMALL);
}

TEST(the_firefox_export_refuses_what_no_browser_could_load)
{
    const uint64_t pc = ARENA;
    timeline_begin();
    timeline_emit(1, (struct jp_event){JP_EVENT_SAMPLE, .sample = {&pc, 1, .missed = 20000000}});
    timeline_end();
    assert_refused(capped(SMALL, "jitprof export --format firefox -o out"), 1, "20,000,000");
}

/* ---- What has no limit ---- */

static void play_lineage(enum jp_event_type type, uint32_t length, uint32_t pid_step)
{
    timeline_begin();
    for (uint32_t i = 1; i <= length; i++) {
        uint32_t parent = timeline.pid;
        timeline.pid += pid_step;
        timeline_emit(i, (struct jp_event){type, .task = {{0}, parent, parent}});
        timeline_block(i, "block", 16 * (uint64_t)(i % 4), 16);
        timeline_samples(i, 1, 16 * (uint64_t)(i % 4));
    }
    timeline_end();
    assert_counts(2 * SMALL, length, 0);
}

TEST(a_process_may_exec_without_end)
{
    play_lineage(JP_EVENT_EXEC, MANY, 0);
}

TEST(children_may_have_children_without_end)
{
    play_lineage(JP_EVENT_FORK, MANY / 4, 1);
}

TEST(each_block_may_have_a_module_and_symbols_of_its_own)
{
    timeline_begin();
    for (uint64_t i = 0; i < MANY / 2; i++) {
        struct jp_span module = jp_span_of(test_format("m%d", (int)i));
        timeline_emit(0,
                      (struct jp_event){JP_EVENT_GUEST_SYMBOL,
                                        .symbol = {0x1000, 4, jp_span_of("f"), .module = module}});
        timeline_code(0, (struct jp_code){16 * i, 16, .flags = JP_CODE_HAS_GUEST_PC, 0x1000,
                                          .module = module});
        timeline_samples(1, 1, 16 * i);
    }
    timeline_end();
    assert_contains(capped_ok(4 * SMALL, "jitprof report --format csv"), "m49999");
}

/* ---- Other tools' files ---- */

TEST(a_line_of_a_perf_map_may_take_a_mebibyte)
{
    append("a.map", jp_span_of("1000 10 "));
    append("a.map", repeated('x', JP_PERFMAP_LINE_LIMIT - sizeof "1000 10 \n"));
    append("a.map", jp_span_of("\n2000 10 last\n"));
    assert_contains(capped(SMALL, "jitprof check a.map").out, "2 blocks");
    run_ok("(echo 1000 10 first; head -c 200M /dev/zero | tr '\\0' x) >b.map");
    struct outcome outcome = capped(SMALL, "jitprof check b.map");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "1 block");
}

static void write_dump(size_t name_size, size_t claimed_code)
{
    struct jp_jitdump_header header = {JP_JITDUMP_MAGIC, JP_JITDUMP_VERSION, sizeof header,
                                       .pid = 1};
    struct jp_jitdump_load load = {1, 1, ARENA, ARENA, claimed_code, 1};
    struct jp_jitdump_prefix prefix = {
        JP_JITDUMP_LOAD, (uint32_t)(sizeof prefix + sizeof load + name_size + claimed_code), 1};
    test_write_file("jit-1.dump", (struct jp_span){(char *)&header, sizeof header});
    append("jit-1.dump", (struct jp_span){(char *)&prefix, sizeof prefix});
    append("jit-1.dump", (struct jp_span){(char *)&load, sizeof load});
    append("jit-1.dump", repeated('x', name_size - 1));
    append("jit-1.dump", repeated(0, 1 + 16));
}

TEST(a_name_in_a_jitdump_may_take_a_mebibyte)
{
    write_dump(JP_JITDUMP_NAME_LIMIT, 16);
    assert_contains(capped(SMALL, "jitprof check jit-1.dump").out, "1 LOAD");
    write_dump(JP_JITDUMP_NAME_LIMIT + 1, 16);
    assert_contains(capped(SMALL, "jitprof check jit-1.dump").out, "0 LOAD");
    write_dump(8, JP_JITDUMP_RECORD_LIMIT - 100);
    assert_int_equal(capped(SMALL, "jitprof check jit-1.dump").status, 1);
}

TEST(files_beyond_their_limit_are_refused_unread)
{
    write_one_sample();
    write_sparse("big.reprof", "==xx==xx==\n", JP_REPROF_SIZE_LIMIT + 1);
    assert_refused(capped(SMALL, "jitprof report big.reprof"), 1, "larger than the limit");
    write_sparse("big.map", "80001000 T main\n", 1024 * JP_MIB + 1);
    assert_refused(capped(SMALL, "jitprof report --guest-symbols big.map"), 1,
                   "larger than the limit");
    write_sparse("big.warm", "JPWARM\r\n", JP_WARM_FILE_LIMIT + 1);
    assert_refused(capped(SMALL, "jitprof warm show big.warm"), 1, "larger than the limit");
    assert_refused(capped(SMALL, "jitprof report /dev/zero"), 1, "not a jitprof recording");
}

TEST(a_recording_cannot_make_the_report_wait_on_a_pipe)
{
    require_true(mkfifo("pipe", 0600) == 0);
    timeline_begin();
    timeline_emit(0, (struct jp_event){JP_EVENT_GUEST_FILE, .guest_file.path = jp_span_of("pipe")});
    timeline_end();
    assert_contains(capped_ok(SMALL, "timeout 60 jitprof report -f json"), "not a regular file");
}

/* Each argument is a pair of the one before it, so the name doubles with each. */
static const char *doubling_name(int arguments)
{
    const char *name = "_Z1f1A1PIS_S_E";
    for (int i = 1; i < arguments; i++) {
        char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        name = test_format("%sS0_IS%c_S%c_E", name, last, last);
    }
    return name;
}

TEST(a_name_that_would_demangle_to_gigabytes_stays_mangled)
{
    char *plain = jp_demangle(doubling_name(14));
    assert_in_range(strlen(plain), JP_DEMANGLED_LIMIT / 2, JP_DEMANGLED_LIMIT);
    free(plain);
    timeline_begin();
    timeline_code(0, (struct jp_code){0, 16, .flags = JP_CODE_HAS_GUEST_PC, .guest_pc = 0x1000});
    timeline_samples(1, 1, 0);
    timeline_end();
    test_write_file("symbols",
                    jp_span_of(test_format("00001000 00000010 T %s\n", doubling_name(35))));
    assert_contains(capped_ok(SMALL, "jitprof report -f json --guest-symbols symbols"),
                    doubling_name(35));
}

/* ---- Warm start ---- */

static void write_entries(size_t count)
{
    struct jp_warm_profile profile = {0};
    uint32_t module = jp_warm_intern_module(&profile, jp_span_of("game"), 0);
    require_true(JP_TRY_RESERVE(&profile.entries, count));
    for (; profile.entries.count < count; profile.entries.count++)
        profile.entries.items[profile.entries.count] =
            (struct jp_warm_entry){4 * profile.entries.count, .module = module, .tier = 1};
    struct jp_buffer file = {0};
    jp_warm_encode(&profile, &file);
    test_write_file("game.warm", jp_buffer_span(&file));
    jp_buffer_free(&file);
    jp_warm_profile_free(&profile);
}

TEST(a_warm_start_file_may_hold_sixteen_million_entries)
{
    write_entries(JP_WARM_ENTRY_LIMIT);
    assert_contains(capped_ok(2048, "jitprof warm show game.warm"), "16,000,000");
    write_entries(JP_WARM_ENTRY_LIMIT + 1);
    assert_refused(capped(SMALL, "jitprof warm show game.warm"), 1, "more than 16000000 entries");
}

/* gzip's header has ten bytes, and the rest starts with the same stream as Ryujinx's. */
TEST(a_ryujinx_profile_is_not_unpacked_beyond_the_limit)
{
    const size_t header_size = 29;
    struct jp_buffer file = {0};
    jp_ryujinx_encode(&(struct jp_warm_profile){0}, JP_RYUJINX_OLD_VERSION, &file);
    test_write_file("bomb.info", jp_span_head(jp_buffer_span(&file), header_size));
    jp_buffer_free(&file);
    run_ok("head -c 230M /dev/zero | gzip -1 | tail -c +11 >>bomb.info");
    assert_refused(capped(4 * SMALL, "jitprof warm import bomb.info -o game.warm"), 1,
                   "more than 16000000 entries");
}
