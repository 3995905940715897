/* Which outputs are on, and what late ones receive. */
#include "fixture.h"

#include <dirent.h>
#include <sys/stat.h>

static size_t count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    require_true(listing);
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

/* The outputs that a new handle has in this environment. */
static uint32_t outputs_under(const char *list, bool under_perf, struct jitprof_options options,
                              int status)
{
    setenv("JITPROF", list, 1);
    setenv("PERF_BUILDID_DIR", under_perf ? "/nowhere" : "", 1);
    struct jitprof *jp;
    assert_int_equal(jitprof_open(&jp, &options), status);
    uint32_t outputs = jitprof_outputs(jp);
    assert_int_equal(jitprof_active(jp), outputs != 0);
    jitprof_close(jp);
    return outputs;
}

TEST(the_environment_chooses_outputs)
{
    struct jitprof_options plain = options_for(0, NULL), with_gdb = options_for(JITPROF_GDB, NULL);
    struct jitprof_options deaf = plain;
    deaf.flags = JITPROF_IGNORE_ENVIRONMENT;
    assert_int_equal(outputs_under("", false, plain, 0), 0);
    assert_int_equal(outputs_under("", true, plain, 0), JITPROF_PERFMAP);
    assert_int_equal(outputs_under("off", true, plain, 0), 0);
    assert_int_equal(outputs_under("", true, with_gdb, 0), JITPROF_GDB);
    assert_int_equal(outputs_under("perfmap", true, deaf, 0), 0);
    assert_int_equal(outputs_under(" PerfMap, standby,\r\n", false, with_gdb, 0),
                     JITPROF_PERFMAP | JITPROF_STANDBY | JITPROF_GDB);
    assert_string_equal(logged, "");
    assert_int_equal(outputs_under("prefmap,jitdump", false, plain, JITPROF_EINVAL),
                     JITPROF_JITDUMP);
    assert_contains(logged, "JITPROF holds \"prefmap\"; it takes perfmap,");
}

TEST(under_the_recorder_only_its_file_is_written)
{
    struct jitprof_options options = options_for(JITPROF_RECORD, NULL);
    options.outputs = 0;
    assert_int_equal(outputs_under("off", true, options, 0), 0);
    assert_int_equal(outputs_under("", true, options, 0), JITPROF_RECORD);
    assert_int_equal(outputs_under("record", true, options, 0), JITPROF_RECORD);
    assert_true(test_file_exists(test_format("%d-2.jitprof", getpid())));
    assert_int_equal(count_entries("."), 2);
}

TEST(files_are_private_and_go_where_they_are_told)
{
    struct jitprof_options options = options_for(JITPROF_JITDUMP, NULL);
    assert_int_equal(mkdir("out", 0700), 0);
    setenv("JITPROF_DIR", "out", 1);
    struct jitprof *jp;
    assert_int_equal(jitprof_open(&jp, &options), 0);
    char path[4096];
    assert_int_equal(jitprof_output_path(jp, JITPROF_JITDUMP, path, sizeof path), 0);
    assert_contains(path, test_format("/out/jit-%d.dump", getpid()));
    struct stat status;
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_int_equal(jitprof_output_path(jp, JITPROF_JITDUMP, path, 4), JITPROF_ELIMIT);
    assert_int_equal(jitprof_output_path(jp, JITPROF_PERFMAP, path, sizeof path), JITPROF_ENOENT);
    jitprof_close(jp);

    options.directory = "absent";
    options.outputs |= JITPROF_PERFMAP;
    assert_int_equal(jitprof_open(&jp, &options), JITPROF_ENOENT);
    assert_contains(logged, test_format("/absent/jit-%d.dump: No such file", getpid()));
    assert_int_equal(jitprof_outputs(jp), JITPROF_PERFMAP);
}

TEST(bad_options_give_a_null_handle_that_does_nothing)
{
    struct jitprof *jp;
    struct jitprof_options options = options_for(4096, NULL);
    assert_int_equal(jitprof_open(&jp, &options), JITPROF_EINVAL);
    options = options_for(JITPROF_PERFMAP, test_format("%0200d", 0));
    assert_int_equal(jitprof_open(&jp, &options), JITPROF_ELIMIT);
    options.struct_size = 0;
    assert_int_equal(jitprof_open(&jp, &options), JITPROF_EINVAL);
    assert_int_equal(jitprof_open(NULL, NULL), JITPROF_EINVAL);
    assert_null(jp);
    assert_int_equal(jitprof_add(jp, "code", 4, "name"), 0);
    assert_int_equal(jitprof_enable(jp, JITPROF_PERFMAP), 0);
    jitprof_close(jp);
    assert_int_equal(count_entries("."), 0);
}

TEST(the_last_handle_closes_every_descriptor)
{
    size_t before = count_entries("/proc/self/fd");
    struct jitprof *handles[40];
    for (size_t i = 0; i < JP_LENGTH(handles); i++)
        handles[i] = open_with(FILE_OUTPUTS, NULL);
    for (size_t i = 0; i < JP_LENGTH(handles); i++) {
        assert_int_equal(count_entries("/proc/self/fd"), before + 3);
        jitprof_close(handles[i]);
    }
    assert_int_equal(count_entries("/proc/self/fd"), before);
}

TEST(files_go_on_when_the_library_is_opened_again)
{
    char *cache = make_cache(4096);
    for (size_t i = 0; i < 3; i++) {
        struct jitprof *jp = open_with(JITPROF_PERFMAP | JITPROF_JITDUMP, "EE");
        jitprof_add_guest(jp, cache, 16, i);
        jitprof_close(jp);
    }
    assert_string_equal(names_in(JITPROF_PERFMAP), "EE_00000000 EE_00000001 EE_00000002 ");
    assert_string_equal(names_in(JITPROF_JITDUMP), names_in(JITPROF_PERFMAP));
}

TEST(nothing_is_remembered_while_nothing_listens)
{
    char *cache = make_cache(4096);
    struct jitprof *jp = open_with(JITPROF_STANDBY, NULL);
    jitprof_add(jp, cache, 16, "gone unseen");
    assert_int_equal(jitprof_disable(jp, JITPROF_STANDBY), 0);
    assert_false(jitprof_active(jp));
    jitprof_remove(jp, cache, 16);
    assert_int_equal(jitprof_enable(jp, JITPROF_PERFMAP), 0);
    jitprof_add(jp, cache + 16, 16, "seen");
    assert_string_equal(names_in(JITPROF_PERFMAP), "seen ");
}

#define SPACE 60000

static struct model {
    uint32_t start, size, owner, number; /* of the block that holds each byte; size 0 for none */
} model[SPACE];

/* Of either handle if `owner` is JP_NONE. */
static void model_remove(uint32_t start, uint32_t size, uint32_t owner)
{
    for (uint32_t at = start; at < start + size; at++)
        if (model[at].size && (owner == JP_NONE || owner == model[at].owner))
            memset(&model[model[at].start], 0, model[at].size * sizeof *model);
}

static void model_add(struct model block)
{
    model_remove(block.start, block.size, JP_NONE);
    for (uint32_t at = block.start; at < block.start + block.size; at++)
        model[at] = block;
}

static void assert_replay_matches_model(struct jitprof *jp, const char *cache)
{
    assert_int_equal(jitprof_enable(jp, JITPROF_PERFMAP), 0);
    assert_int_equal(jitprof_disable(jp, JITPROF_PERFMAP), 0);
    const char *path = path_of(JITPROF_PERFMAP, getpid());
    struct sightings found = blocks_in(JITPROF_PERFMAP, path);
    size_t count = 0;
    for (uint32_t at = 0; at < SPACE; at += JP_MAX(model[at].size, 1)) {
        if (!model[at].size)
            continue;
        require_true(count < found.count);
        struct sighting block = found.items[count++];
        assert_true(block.start == (uintptr_t)cache + at && block.size == model[at].size);
        assert_span(block.name, test_format("%c_%08X", 'A' + model[at].owner, model[at].number));
    }
    assert_true(count == found.count && count > 500);
    unlink(path);
}

TEST(live_blocks_agree_with_a_model)
{
    char *cache = make_cache(SPACE);
    struct jitprof *handles[] = {open_with(JITPROF_STANDBY, "A"), open_with(JITPROF_STANDBY, "B")};
    uint64_t seed = 3;
    uint32_t next = 0;
    for (uint32_t step = 1; step <= 200000; step++) {
        uint32_t choice = (uint32_t)(test_random(&seed) % 1000), owner = step / 7 % 2;
        uint32_t size = 1 + (uint32_t)(test_random(&seed) % (choice ? 16 : SPACE / 2));
        uint32_t start = (choice % 50 > 3 ? next : (uint32_t)test_random(&seed)) % (SPACE - size);
        if (choice < 100) {
            jitprof_remove(handles[owner], cache + start, size);
            model_remove(start, size, owner);
        } else if (choice < 200 && model[start].size) {
            struct model block = model[start];
            uint32_t to = (uint32_t)(test_random(&seed) % (SPACE - block.size));
            assert_int_equal(jitprof_move(handles[block.owner], cache + block.start, cache + to),
                             0);
            model_remove(block.start, 1, JP_NONE);
            block.start = to;
            model_add(block);
        } else {
            jitprof_add_guest(handles[owner], cache + start, size, step);
            model_add((struct model){start, size, owner, step});
            next = start + size;
        }
        if (step % 20000 == 0)
            assert_replay_matches_model(handles[0], cache);
    }
}
