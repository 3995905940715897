/* What each call puts in the files. */
#include "fixture.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define BLOCK(...) \
    (&(struct jitprof_block){.struct_size = sizeof(struct jitprof_block), __VA_ARGS__})

static const char *own_trace(const void *base)
{
    return trace_of(path_of(JITPROF_RECORD, getpid()), base);
}

TEST(blocks_are_named_by_name_guest_address_or_key)
{
    char *cache = make_cache(4096);
    struct jitprof *handles[] = {open_with(FILE_OUTPUTS, NULL), open_with(FILE_OUTPUTS, "EE")};
    for (size_t i = 0; i < 2; i++) {
        char *at = cache + 1024 * i;
        assert_int_equal(jitprof_add(handles[i], at, 16, "two words"), 0);
        assert_int_equal(jitprof_add_guest(handles[i], at + 16, 17, 0x10abcd), 0);
        assert_int_equal(jitprof_add_guest(handles[i], at + 64, 1, 0xfedcba9876), 0);
        assert_int_equal(jitprof_add_guest(handles[i], at + 80, 300, 0), 0);
        assert_int_equal(jitprof_add_keyed(handles[i], at + 512, 16, "draw", 0xdeadbeef), 0);
    }
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        assert_string_equal(names_in(output),
                            "two words guest_0010ABCD guest_FEDCBA9876 guest_00000000 "
                            "draw_00000000DEADBEEF EE_two words EE_0010ABCD EE_FEDCBA9876 "
                            "EE_00000000 EE_draw_00000000DEADBEEF ");
        struct sighting block = blocks_in(output, path_of(output, getpid())).items[3];
        assert_true(block.start == (uintptr_t)cache + 80 && block.size == 300);
        if (output != JITPROF_PERFMAP)
            assert_true(jp_span_equal(block.bytes, (struct jp_span){cache + 80, 300}));
    }
}

TEST(any_name_gives_one_valid_line)
{
    static char huge[100001], wide[100001];
    memset(huge, 'x', sizeof huge - 1);
    for (size_t i = 0; i + 3 < sizeof wide; i += 3)
        memcpy(wide + i, "\xe2\x82\xac", 4);
    const char *names[] = {
        "a\nb\r\tc and more", "bad\xff\xc3 \xed\xa0\x80", "gr\xc3\xbcn\xc2\x85", "f", huge, wide};
    char *cache = make_cache(4096);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    for (size_t i = 0; i < JP_LENGTH(names); i++)
        assert_int_equal(jitprof_add(jp, cache + 16 * i, 16, names[i]), 0);
    assert_int_equal(jitprof_add_keyed(open_with(FILE_OUTPUTS, "VU0"), cache, 16, huge, 10), 0);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct sightings blocks = blocks_in(output, path_of(output, getpid()));
        assert_int_equal(blocks.count, 7);
        assert_span(blocks.items[0].name, "a_b__c and more");
        assert_span(blocks.items[1].name, "bad__ ___");
        assert_span(blocks.items[2].name, "gr\xc3\xbcn_");
        assert_span(blocks.items[3].name, output == JITPROF_PERFMAP ? "f__" : "f");
        assert_int_equal(blocks.items[4].name.size, JITPROF_TEXT_LIMIT);
        assert_int_equal(blocks.items[5].name.size, JITPROF_TEXT_LIMIT / 3 * 3);
        assert_int_equal(blocks.items[6].name.size, JITPROF_TEXT_LIMIT);
        assert_true(jp_span_ends(blocks.items[6].name, "x_000000000000000A"));
    }
}

static void add_rich_block(struct jitprof *jp, const char *cache)
{
    const struct jitprof_guest_row rows[] = {{0, 4, 0x8000}, {8, 2, 0x100}, {8, 4, 0x8004}};
    const struct jitprof_line lines[] = {{0, 10, "a.c"}, {16, 20, NULL}, {32, 5, "b\n.h"}};
    const struct jitprof_frame_rule frames[] = {jitprof_frame_sp(4, 32, 0, 0)};
    const struct jitprof_block blocks[] = {
        *BLOCK(.start = cache, .size = 48, .guest_pc = 0x8000, .module = "game", .tier = 2,
               .guest_rows = rows, .guest_row_count = 3, .guest_code = "AAAABBCCCC",
               .guest_code_size = 10, .guest_arch = "thumb", .lines = lines, .line_count = 3,
               .frames = frames, .frame_count = 1),
        *BLOCK(.start = cache + 0x100, .size = 8, .guest_pc = 0x8000, .flags = JITPROF_BLOCK_COLD),
        *BLOCK(.start = cache + 0x200, .size = 8, .name = "enter", .kind = JITPROF_KIND_DISPATCHER),
    };
    assert_int_equal(jitprof_add_blocks(jp, blocks, 3), 0);
}

static const char *rich_trace(const char *replayed)
{
    return test_format("code 0+30 EE_00008000 pc=8000%s tier=2 module=game arch=thumb "
                       "guest=AAAABBCCCC row=0:8000:4 row=8:100:2 row=8:8004:4 line=0:a.c:10 "
                       "line=10:a.c:20 line=20:b_.h:5 rule=4:1:32\n"
                       "code 100+8 EE_00008000 pc=8000 cold=1%s module=EE\n"
                       "code 200+8 EE_enter%s kind=3 module=EE\n",
                       replayed, replayed, replayed);
}

TEST(the_recording_holds_every_guest_fact)
{
    char *cache = make_cache(4096);
    add_rich_block(open_with(FILE_OUTPUTS, "EE"), cache);
    assert_string_equal(own_trace(cache), rich_trace(""));
}

TEST(markers_reach_the_recording)
{
    struct jitprof *jp = open_with(JITPROF_RECORD, NULL);
    assert_int_equal(jitprof_mark_frame(jp), 0);
    uint64_t begin = jitprof_compile_begin(jp);
    usleep(1100);
    assert_int_equal(jitprof_compile_end(jp, begin, 0x400), 0);
    assert_int_equal(jitprof_mark_invalidate(jp, 0x400, 0x20, "self-modifying"), 0);
    assert_int_equal(jitprof_mark_flush(jp, "cache\nfull"), 0);
    assert_int_equal(jitprof_compile_end(jp, UINT64_MAX, 0), JITPROF_EINVAL);
    assert_string_equal(own_trace(NULL), "mark 0\nmark 1 took_1ms=1 pc=400\n"
                                         "mark 2 pc=400 size=20 reason=self-modifying\n"
                                         "mark 3 reason=cache_full\n");
}

static void *set_anchor_and_end(void *jp)
{
    static struct jitprof_anchor anchor;
    jitprof_set_anchor(jp, &anchor);
    return NULL;
}

TEST(a_late_recording_gets_all_that_still_holds)
{
    char *cache = make_cache(8192);
    struct jitprof *jp = open_with(JITPROF_STANDBY, "EE");
    const struct jitprof_frame_rule rules[] = {
        jitprof_frame_sp(0, 0, 0, 0), jitprof_frame_sp(0x100, 16, 0, 0),
        jitprof_frame_sp(0x400, 48, 0, 0), jitprof_frame_by(0, JITPROF_FRAME_ANCHOR)};
    assert_int_equal(jitprof_set_frames(jp, cache, 0x1000, rules, 3), 0);
    assert_int_equal(jitprof_set_frames(jp, cache + 0x200, 0x100, rules + 3, 1), 0);
    assert_int_equal(jitprof_set_frames(jp, cache + 0x800, 0x800, NULL, 0), 0);
    const struct jitprof_guest_symbol symbols[] = {{0x8000, 8, "old"}, {0x100, 0, "leaf"}};
    assert_int_equal(jitprof_add_guest_symbols(jp, "game", symbols, 2), 0);
    assert_int_equal(jitprof_add_guest_symbol(jp, "game", 0x8000, 16, "main"), 0);
    test_write_file("game.map", jp_span_of(""));
    assert_int_equal(jitprof_add_guest_file(jp, NULL, "game.map", 0x10, 0xffff), 0);
    assert_int_equal(jitprof_set_anchor(jp, (void *)(cache + 0x1000)), 0);
    assert_int_equal(jitprof_set_anchor(jp, NULL), 0);
    assert_int_equal(jitprof_set_guest_stack(jp, (void *)(cache + 0x1100), NULL), 0);
    add_rich_block(jp, cache);

    open_with(JITPROF_RECORD, NULL);
    assert_string_equal(own_trace(cache),
                        test_format("frames 0+200 rule=0:1:0 rule=100:1:16\n"
                                    "frames 200+100 rule=0:4:0\n"
                                    "frames 300+500 rule=0:1:16 rule=100:1:48\n"
                                    "symbol 8000+10 main module=game\n"
                                    "symbol 100+0 leaf module=game\n"
                                    "file %s/game.map base=10 mask=ffff\n"
                                    "stack 1100+418 module=EE\n%s",
                                    (char *)test_keep(getcwd(NULL, 0)), rich_trace(" replayed=1")));
    jitprof_close(jp);
    assert_contains(own_trace(cache), "remove 0+ffffffffffffffff\nframes 0+200\nframes 200+100\n"
                                      "frames 300+500\nstack 0+0\n");
}

static void mark_a_frame(void *jp)
{
    jitprof_mark_frame(jp);
}

TEST(a_child_keeps_the_landmarks_of_its_own_thread)
{
    char *cache = make_cache(4096);
    struct jitprof *jp = open_with(JITPROF_RECORD, NULL);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, set_anchor_and_end, jp), 0);
    pthread_join(thread, NULL);
    jitprof_set_guest_stack(jp, (void *)(cache + 0x10), "");
    assert_contains(own_trace(cache), "other_thread");
    assert_string_equal(trace_of(path_of(JITPROF_RECORD, in_child(mark_a_frame, jp, 0)), cache),
                        "stack 10+418\nmark 0\n");
}

TEST(a_block_moves_and_keeps_its_name)
{
    char *cache = make_cache(4096);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL), *other = open_with(FILE_OUTPUTS, NULL);
    jitprof_add(jp, cache, 32, "mover");
    jitprof_add(jp, cache + 0x110, 32, "crushed");
    assert_int_equal(jitprof_move(other, cache, cache + 0x100), JITPROF_ENOENT);
    assert_int_equal(jitprof_move(jp, cache + 1, cache + 0x100), JITPROF_ENOENT);
    assert_int_equal(jitprof_move(jp, cache, cache + 0x100), 0);
    assert_int_equal(jitprof_move(jp, cache + 0x110, cache), JITPROF_ENOENT);
    assert_contains(own_trace(cache), "crushed\nmove 0+20 to=100\n");
    struct sightings lines = blocks_in(JITPROF_PERFMAP, path_of(JITPROF_PERFMAP, getpid()));
    assert_true(lines.count == 3 && lines.items[2].start == (uintptr_t)cache + 0x100);
    assert_span(lines.items[2].name, "mover");

    const struct dump_record *records = dump_records(path_of(JITPROF_JITDUMP, getpid()));
    struct jp_jitdump_load load;
    struct jp_jitdump_move move;
    assert_true(records[2].prefix.type == JP_JITDUMP_MOVE && records[2].prefix.size == 64);
    memcpy(&load, records[0].body.data, sizeof load);
    memcpy(&move, records[2].body.data, sizeof move);
    assert_true(move.index == load.index && move.from == load.address && move.size == 32);
    assert_true(move.to == load.address + 0x100);
}

TEST(code_is_read_through_its_view)
{
    char *cache = make_cache(4096), *view = make_cache(4096);
    assert_int_equal(mprotect(cache, 4096, PROT_NONE), 0);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    assert_int_equal(jitprof_add_blocks(jp, BLOCK(.start = cache, .size = 9, .view = view + 7), 1),
                     0);
    for (uint32_t output = JITPROF_JITDUMP; output; output = next_file_output(output)) {
        struct sighting block = blocks_in(output, path_of(output, getpid())).items[0];
        assert_ptr_equal(block.start, cache);
        assert_true(jp_span_equal(block.bytes, (struct jp_span){view + 7, 9}));
    }
}

TEST(a_bad_block_fails_its_whole_call)
{
    char *cache = make_cache(4096);
    const struct jitprof_line backwards[] = {{8, 1, "a.c"}, {4, 2, NULL}};
    const struct jitprof_guest_row rows[] = {{8, 4, 0}, {4, 4, 4}, {17, 4, 8}};
    const struct jitprof_frame_rule odd = jitprof_frame_sp(0, 3, 0, 0);
#define AT(...) *BLOCK(.start = cache, .size = 16, __VA_ARGS__)
    const struct jitprof_block bad[] = {
        {.start = cache, .size = 16},
        *BLOCK(.size = 16),
        *BLOCK(.start = cache),
        *BLOCK(.start = cache, .size = SIZE_MAX),
        AT(.kind = 4),
        AT(.flags = 4),
        AT(.line_count = 1),
        AT(.lines = backwards, .line_count = 2),
        AT(.lines = backwards + 1, .line_count = 1),
        AT(.guest_row_count = 1),
        AT(.guest_rows = rows, .guest_row_count = 2),
        AT(.guest_rows = rows + 2, .guest_row_count = 1),
        AT(.guest_rows = rows, .guest_row_count = 1, .guest_code = "abc", .guest_code_size = 3),
        AT(.guest_code_size = 4),
        AT(.frame_count = 1),
        AT(.frames = &odd, .frame_count = 1),
    };
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    for (size_t i = 0; i < JP_LENGTH(bad); i++) {
        *logged = '\0';
        const struct jitprof_block pair[] = {AT(.name = "good"), bad[i]};
        require(jitprof_add_blocks(jp, pair, 2) == JITPROF_EINVAL && *logged, "block %zu", i);
    }
    assert_int_equal(jitprof_add(jp, cache, JITPROF_SIZE_LIMIT + 1, "huge"), JITPROF_ELIMIT);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output))
        assert_string_equal(names_in(output), "");
}

TEST(other_bad_arguments_write_nothing)
{
    char *cache = make_cache(4096);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    const struct jitprof_guest_symbol symbols[] = {{0, 4, "good"}, {4, 4, NULL}};
    errno = EDOM;
    assert_int_equal(jitprof_add(jp, cache, 16, NULL), JITPROF_EINVAL);
    assert_int_equal(jitprof_add(jp, cache, 16, ""), JITPROF_EINVAL);
    assert_int_equal(jitprof_add_blocks(jp, NULL, 1), JITPROF_EINVAL);
    assert_int_equal(jitprof_remove(jp, cache, SIZE_MAX), JITPROF_EINVAL);
    assert_int_equal(jitprof_move(jp, cache, NULL), JITPROF_EINVAL);
    assert_int_equal(jitprof_set_frames(jp, cache, 16, NULL, 1), JITPROF_EINVAL);
    assert_int_equal(jitprof_add_guest_symbols(jp, NULL, symbols, 2), JITPROF_EINVAL);
    assert_int_equal(jitprof_add_guest_file(jp, NULL, "absent.map", 0, 0), JITPROF_ENOENT);
    assert_int_equal(jitprof_enable(jp, 1024), JITPROF_EINVAL);
    assert_int_equal(errno, EDOM);
    assert_contains(logged, "cannot read absent.map: No such file");
    assert_string_equal(own_trace(cache), "");
}

TEST(callers_of_other_versions_are_served)
{
    char *cache = make_cache(4096);
    struct jitprof *jp = open_with(JITPROF_PERFMAP, NULL);
    const struct older {
        size_t struct_size;
        const void *start;
        size_t size;
        const char *name;
    } older[8] = {{sizeof *older, cache, 4, "one"}, {sizeof *older, cache + 4, 4, "two"}};
    assert_int_equal(jitprof_add_blocks(jp, (const void *)older, 2), 0);
    struct {
        struct jitprof_block block;
        uint64_t unknown;
    } newer = {{.struct_size = sizeof newer, .start = cache + 8, .size = 4, .name = "new"}, 0};
    assert_int_equal(jitprof_add_blocks(jp, &newer.block, 1), 0);
    newer.unknown = 1;
    assert_int_equal(jitprof_add_blocks(jp, &newer.block, 1), JITPROF_ENOTSUP);
    assert_string_equal(names_in(JITPROF_PERFMAP), "one two new ");
}

/* Replays the dump as perf maps it: each load covers its code and its mapped unwind data. */
static size_t check_that_no_code_is_hidden(const char *cache, size_t size)
{
    char *is_code = test_keep(calloc(size + 4096, 1));
    size_t usable = 0;
    struct jp_jitdump_unwind unwind = {0};
    for (const struct dump_record *record = dump_records(path_of(JITPROF_JITDUMP, getpid()));
         record->prefix.size; record++) {
        if (record->prefix.type == JP_JITDUMP_UNWIND) {
            memcpy(&unwind, record->body.data, sizeof unwind);
            assert_int_equal(unwind.size, record->body.size - sizeof unwind);
            continue;
        }
        struct jp_jitdump_load load;
        memcpy(&load, record->body.data, sizeof load);
        char *code = is_code + (load.address - (uintptr_t)cache);
        assert_true(unwind.size > 0);
        if (unwind.mapped_size)
            assert_null(memchr(code + load.size, 1, -load.size % 8 + unwind.mapped_size));
        usable += unwind.mapped_size > 0;
        memset(code, 1, load.size);
        unwind.size = 0;
    }
    return usable;
}

TEST(unwind_data_never_hides_a_neighbour)
{
    const size_t count = 1024, size = 36;
    char *cache = make_cache(count * size);
    struct jitprof *jp = open_with(JITPROF_JITDUMP, NULL);
    struct jitprof_frame_rule rule = jitprof_frame_by(0, JITPROF_FRAME_CHAIN);
    jitprof_set_frames(jp, cache, count * size, &rule, 1);
    for (size_t i = 0; i < count; i++)
        jitprof_add_guest(jp, cache + i * 389 % count * size, size, i);
    size_t usable = check_that_no_code_is_hidden(cache, count * size);
    assert_in_range(usable, 100, count - 100);
}

static void announce_and_die(void *cache)
{
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    for (size_t i = 0; i < 5000; i++)
        jitprof_add_guest(jp, (char *)cache + 128 * i, 128, i);
    raise(SIGKILL);
}

TEST(all_that_was_announced_survives_sigkill)
{
    pid_t child = in_child(announce_and_die, make_cache(JP_MIB), SIGKILL);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct sightings blocks = blocks_in(output, path_of(output, child));
        assert_int_equal(blocks.count, 5000);
        assert_span(JP_LAST(&blocks).name, "guest_00001387");
    }
}

TEST(a_large_call_and_a_large_block_arrive_whole)
{
    const size_t count = 30000, large = 3 * JP_MIB;
    char *cache = make_cache(count * 64 + large);
    struct jitprof_block *blocks = test_keep(calloc(count + 1, sizeof *blocks));
    for (size_t i = 0; i <= count; i++)
        blocks[i] = *BLOCK(.start = cache + 64 * i, .size = i < count ? 64 : large, .guest_pc = i);
    assert_int_equal(jitprof_add_blocks(open_with(FILE_OUTPUTS, NULL), blocks, count + 1), 0);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct sightings found = blocks_in(output, path_of(output, getpid()));
        assert_int_equal(found.count, count + 1);
        if (output != JITPROF_PERFMAP)
            assert_true(
                jp_span_equal(JP_LAST(&found).bytes, (struct jp_span){cache + 64 * count, large}));
    }
}
