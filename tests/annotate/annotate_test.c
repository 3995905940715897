#include "base/clock.h"
#include "events/tables.h"
#include "support/report.h"
#include "support/script.h"

#define BYTES(text) ((struct jp_span){text, sizeof(text) - 1})
#define HELPER (ARENA + 0x100000)

static struct jp_span kept(struct jp_buffer *buffer)
{
    return (struct jp_span){test_keep(buffer->data), buffer->size};
}

/* A MIPS loop that follows a call from `physics` into `load`, which calls a helper. */
static struct jp_code guest_block(uint64_t start)
{
    const struct jp_guest_row rows[] = {
        {4, 0x400120, 4}, {7, 0x400124, 4}, {7, 0x400128, 4}, {7, 0x400200, 4}, {15, 0x40012c, 4}};
    struct jp_buffer table = {0};
    struct jp_guest_row previous = {.guest_pc = 0x400120};
    for (size_t i = 0; i < JP_LENGTH(rows); i++)
        jp_guest_row_put(&table, &previous, rows[i]);
    struct jp_span bytes = BYTES("\x48\xff\x4b\x40"
                                 "\x83\xc6\x04"
                                 "\x89\xf7\xff\x53\x48\x89\x43\x08"
                                 "\x39\xd6\x75\xf1");
    return (struct jp_code){
        .start = start,
        .size = bytes.size,
        .bytes = bytes,
        .flags = JP_CODE_HAS_GUEST_PC,
        .guest_pc = 0x400120,
        .tier = 2,
        .module = jp_span_of("game"),
        .name = jp_span_of("loop"),
        .guest_rows = kept(&table),
        .guest_arch = jp_span_of("mipsel"),
        .guest_bytes = BYTES(
            "\x04\x00\x84\x24\x80\x00\x10\x0c\x00\x00\x00\x00\x00\x00\x82\x8c\xfc\xff\x85\x14")};
}

static struct jp_span line_table(const char *file, uint32_t first, uint64_t offset, uint32_t second)
{
    struct jp_buffer table = {0};
    struct jp_line previous = {0};
    jp_line_put(&table, &previous, (struct jp_line){0, first, 0, jp_span_of(file)});
    jp_line_put(&table, &previous, (struct jp_line){offset, second, 0, jp_span_of(file)});
    return kept(&table);
}

static void begin_game(struct script *script)
{
    test_write_file("game.c", jp_span_of("int load(int *p) { return *p; }\n"
                                         "\tsum += load(++p);\r\n"
                                         "} while (p != end);\n"));
    script_begin(script, "game.jitprof", JP_MILLISECOND);
    const struct jp_symbol symbols[] = {
        {0x400100, 0x100, jp_span_of("physics"), .lines = line_table("game.c", 2, 0x2c, 3)},
        {0x400200, 0x10, jp_span_of("load"), .lines = line_table("game.c", 1, 8, 1)}};
    for (size_t i = 0; i < JP_LENGTH(symbols); i++)
        script_emit(script, (struct jp_event){.type = JP_EVENT_GUEST_SYMBOL, .symbol = symbols[i]});
    script_code(script, (struct jp_code){.start = HELPER,
                                         .size = 16,
                                         .kind = JP_CODE_STUB,
                                         .name = jp_span_of("read_word")});
}

static void write_game(void)
{
    struct script script;
    begin_game(&script);
    script_code(&script, guest_block(ARENA));
    script_samples(&script, 10, ARENA, 0);
    script_samples(&script, 90, ARENA + 4, 0);
    script_samples(&script, 50, ARENA + 12, 0);
    script_samples(&script, 600, HELPER, ARENA + 12);
    script_samples(&script, 250, ARENA + 17, 0);
    script_end(&script);
}

static json_t *blocks_of(const char *arguments)
{
    return json_object_get(parse_json(run_ok("jitprof annotate --format json %s", arguments).out),
                           "blocks");
}

static json_t *item(json_t *object, const char *key, size_t index)
{
    json_t *found = json_array_get(json_object_get(object, key), index);
    require(found, "%s has no item %zu", key, index);
    return found;
}

static const char *text_of(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_int_t count_of(json_t *object, const char *key)
{
    return json_integer_value(item(object, key, 0));
}

TEST(guest_instructions_get_their_host_code_and_samples)
{
    write_game();
    json_t *block = json_array_get(blocks_of("game.jitprof physics"), 0);
    const struct {
        const char *pc, *function, *text;
        size_t host;
        json_int_t self, calls;
    } steps[] = {
        {"", "", "", 1, 10, 0},
        {"0x400120", "physics", "addiu $a0, $a0, 4", 1, 90, 0},
        {"0x400124", "physics", "jal 0x400200", 0, 0, 0},
        {"0x400128", "physics", "nop", 0, 0, 0},
        {"0x400200", "load", "lw $v0, ($a0)", 3, 50, 600},
        {"0x40012c", "physics", "bne $a0, $a1, 0x400120", 2, 250, 0},
    };
    assert_int_equal(json_array_size(json_object_get(block, "steps")), JP_LENGTH(steps));
    for (size_t i = 0; i < JP_LENGTH(steps); i++) {
        json_t *step = item(block, "steps", i);
        assert_string_equal(text_of(step, "guest_pc"), steps[i].pc);
        assert_string_equal(text_of(step, "function"), steps[i].function);
        assert_string_equal(text_of(step, "text"), steps[i].text);
        assert_int_equal(json_array_size(json_object_get(step, "host")), steps[i].host);
        assert_int_equal(count_of(step, "self"), steps[i].self);
        assert_int_equal(count_of(step, "calls"), steps[i].calls);
    }
    assert_string_equal(text_of(item(block, "steps", 1), "source"), "sum += load(++p);");
    assert_string_equal(text_of(item(block, "steps", 2), "callee"), "load");
    json_t *call = item(item(block, "steps", 4), "host", 1);
    assert_string_equal(text_of(call, "callee"), "read_word");
    assert_int_equal(count_of(call, "calls"), 600);
    assert_string_equal(text_of(item(item(block, "steps", 5), "host", 1), "text"), "jne +04");
}

TEST(the_manual_shows_what_is_printed)
{
    write_game();
    const char *command = "jitprof annotate game.jitprof physics";
    assert_contains(test_read_file(JP_SOURCE_DIR "/docs/annotate-and-diff.md").data,
                    test_format("$ %s\n%s", command, run_ok("%s", command).out));
}

TEST(a_block_is_found_by_name_address_or_part)
{
    write_game();
    const char *const names[] = {"load",       "loop", "0x400124", "400120",
                                 "0x70000005", "PHYS", "oop",      ""};
    for (size_t i = 0; i < JP_LENGTH(names); i++)
        assert_contains(run_ok("jitprof annotate game.jitprof %s", names[i]).out, "Block 0x400120");
    assert_refused(run("jitprof annotate game.jitprof absent"), 1, "is called 'absent'");
    assert_refused(run("jitprof annotate game.jitprof ad"), 1, "2 functions: 'load', 'read_word'");
    assert_refused(run("jitprof annotate missing physics"), 1, "missing");
    assert_refused(run("jitprof annotate game.jitprof physics load"), 2, "one name");
}

TEST(a_name_alone_is_looked_for_in_the_default_file)
{
    write_game();
    assert_refused(run("jitprof annotate load"), 1, "cannot open load");
    assert_contains(run_ok("cp game.jitprof profile.jitprof && jitprof annotate load").out,
                    "load: 50 samples");
    assert_contains(run_ok("jitprof annotate game.jitprof").out, "physics: 350 samples");
}

TEST(a_followed_call_into_code_without_a_symbol_is_not_the_callers_time)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    struct jp_symbol caller = {0x400100, 0x100, .name = jp_span_of("physics")};
    script_emit(&script, (struct jp_event){.type = JP_EVENT_GUEST_SYMBOL, .symbol = caller});
    script_code(&script, guest_block(ARENA));
    script_samples(&script, 10, ARENA + 4, 0);
    script_samples(&script, 30, ARENA + 12, 0);
    script_samples(&script, 5, ARENA + 17, 0);
    script_end(&script);
    assert_int_equal(report_sum(report(""), "physics", "self"), 15);
    assert_int_equal(report_sum(report(""), "0x00400200", "self"), 30);
}

TEST(entering_the_kernel_is_not_shown_as_a_call)
{
    struct script script;
    begin_game(&script);
    script_code(&script, guest_block(ARENA));
    script_samples(&script, 1, HELPER, ARENA + 12);
    script.sample.flags = JP_SAMPLE_KERNEL;
    script_samples(&script, 5, ARENA + 4, 0);
    script_samples(&script, 5, ARENA + 9, 0);
    script_end(&script);
    const char *listing = run_ok("jitprof annotate game.jitprof loop").out;
    assert_contains(listing, "add esi, 4 (entered the kernel)\n");
    assert_contains(listing, "<read_word>\n");
    assert_lacks(listing, "[kernel]");
}

TEST(equal_recompiles_are_added_up_and_others_are_not)
{
    struct script script;
    begin_game(&script);
    for (uint64_t i = 0; i < 40; i++) {
        struct jp_code code = guest_block(ARENA + i % 7 * 64);
        code.tier = i < 30 ? 2 : 1;
        script_code(&script, code);
        script_samples(&script, 1, code.start + 4, 0);
    }
    script_end(&script);
    json_t *blocks = blocks_of("game.jitprof physics");
    assert_int_equal(json_array_size(blocks), 2);
    assert_int_equal(report_count(json_array_get(blocks, 0), "copies"), 30);
    assert_int_equal(count_of(item(json_array_get(blocks, 0), "steps", 1), "self"), 30);
    assert_contains(run_ok("jitprof annotate game.jitprof physics --top 1").out,
                    "Not shown: 1 block with 10 samples");
}

/* The text for one block, with samples at one offset. */
static const char *listing_of(struct jp_code code, uint64_t offset, const char *options)
{
    struct script script;
    script_begin(&script, "one.jitprof", JP_MILLISECOND);
    code.start = ARENA;
    code.size = code.size ? code.size : code.bytes.size;
    code.name = code.name.size ? code.name : jp_span_of("block");
    script_code(&script, code);
    script_samples(&script, 7, ARENA + offset, 0);
    script_end(&script);
    return run_ok("jitprof annotate one.jitprof %s", options).out;
}

TEST(a_guest_without_a_decoder_is_shown_as_bytes)
{
    struct jp_code code = guest_block(ARENA);
    code.guest_arch = jp_span_of("sh4");
    assert_contains(listing_of(code, 4, ""), "400120  04 00 84 24 ");
}

TEST(guest_code_without_a_table_is_listed_apart)
{
    struct jp_code code = guest_block(ARENA);
    code.guest_rows = (struct jp_span){0};
    const char *listing = listing_of(code, 4, "");
    assert_contains(listing, "400120  addiu $a0, $a0, 4\n");
    assert_contains(listing, "add esi, 4\n");
}

TEST(no_instruction_is_made_up_from_data)
{
    /* After the jump come an invalid opcode, and data that would swallow the sampled return. */
    const char *listing =
        listing_of((struct jp_code){.bytes = BYTES("\xeb\x02\x06\x90\xc3")}, 4, "");
    assert_contains(listing, "+02  06 90\n");
    assert_contains(listing, "7  >+04  ret\n");
    listing = listing_of((struct jp_code){.bytes = BYTES("\xb8\xc3\x90\x90\x90")}, 1, "");
    assert_lacks(listing, "mov");
    assert_contains(listing, "7   +01  ret\n");
}

TEST(jumps_out_of_a_block_are_named_where_that_is_certain)
{
    struct script script;
    script_begin(&script, "one.jitprof", JP_MILLISECOND);
    const uint32_t cold = JP_CODE_HAS_GUEST_PC | JP_CODE_COLD;
    const struct jp_code blocks[] = {
        {.name = jp_span_of("hot"),
         .flags = JP_CODE_HAS_GUEST_PC,
         .guest_pc = 4,
         .bytes = BYTES("\x74\x10\x74\x20\x74\x30")},
        {.name = jp_span_of("hot"), .flags = cold, .guest_pc = 4},
        {.name = jp_span_of("enter"), .kind = JP_CODE_DISPATCHER},
        {.name = jp_span_of("other"), .flags = cold, .guest_pc = 8},
    };
    for (size_t i = 0; i < JP_LENGTH(blocks); i++) {
        struct jp_code code = blocks[i];
        code.start = ARENA + 16 * i;
        code.size = i ? 16 : code.bytes.size;
        script_code(&script, code);
        script_samples(&script, 1, code.start, 0);
    }
    script_end(&script);
    const char *listing = run_ok("jitprof annotate one.jitprof hot").out;
    assert_contains(listing, "je 0x70000012 <cold +02>\n");
    assert_contains(listing, "je 0x70000024 <enter>\n");
    assert_contains(listing, "je 0x70000036\n");
}

TEST(a_block_without_bytes_lists_its_offsets)
{
    const char *listing = listing_of((struct jp_code){.size = 64}, 0x21, "");
    assert_contains(listing, "its code was not recorded");
    assert_contains(listing, "7   +21\n");
    listing = listing_of((struct jp_code){.size = 64, .source = JP_SOURCE_PERFMAP}, 0x21, "");
    assert_contains(listing, "a perf map, unlike a jitdump, holds no code");
}

TEST(long_stretches_without_samples_are_folded)
{
    char nops[1000];
    memset(nops, 0x90, sizeof nops);
    struct jp_code code = {.bytes = {nops, sizeof nops}};
    const char *listing = listing_of(code, 500, "");
    assert_contains(listing, "... 496 host instructions");
    assert_contains(listing, "... 495 host instructions");
    assert_lacks(listing_of(code, 500, "--all"), "...");
    assert_contains(listing_of(code, 500, "--bytes"), "+1f4  90  ");
}

TEST(a_jitdump_block_shows_its_source)
{
    run_ok("mkdir -p moved/lib; printf 'one\\n\\033[2Jtwo\\n' >moved/lib/a.js");
    struct jp_code code = {.source = JP_SOURCE_JITDUMP,
                           .name = jp_span_of("hot\x1b[2J"),
                           .bytes = BYTES("\x90\xc3"),
                           .lines = line_table("/build/lib/a.js", 1, 1, 2)};
    assert_contains(listing_of(code, 1, ""), "a.js:2\n");
    const char *listing = listing_of(code, 1, "--source-dir moved");
    assert_contains(listing, "a.js:1  one\n");
    assert_lacks(listing, "\x1b");
    struct outcome outcome = run_ok("touch -d tomorrow moved/lib/a.js;"
                                    "jitprof annotate one.jitprof --source-dir moved");
    assert_contains(outcome.err, "/build/lib/a.js is newer than the profile");
}

TEST(each_counter_has_its_own_counts)
{
    struct script script;
    begin_game(&script);
    struct jp_counter faults = {.index = 1, .name = jp_span_of("page-faults"), .period = 1};
    script_emit(&script, (struct jp_event){.type = JP_EVENT_COUNTER, .counter = faults});
    script_code(&script, guest_block(ARENA));
    script_samples(&script, 5, ARENA + 4, 0);
    script.sample.counter = 1;
    script_samples(&script, 3, ARENA + 4, 0);
    script_end(&script);
    json_t *step = item(json_array_get(blocks_of("game.jitprof"), 0), "steps", 1);
    assert_int_equal(json_integer_value(item(step, "self", 0)), 5);
    assert_int_equal(json_integer_value(item(step, "self", 1)), 3);
    assert_contains(run_ok("jitprof annotate game.jitprof").out, "cpu-clock  page-faults");
}

TEST(a_native_function_is_listed_with_its_source)
{
    test_write_file("spin.c",
                    jp_span_of("#include <time.h>\n"
                               "volatile unsigned long sum = 1;\n"
                               "__attribute__((noinline)) void spin(void) {\n"
                               "    for (int i = 0; i < 1000000; i++) sum = sum * 3 + 1;\n"
                               "}\n"
                               "int main(void) {\n"
                               "    while (clock() < CLOCKS_PER_SEC / 3) spin();\n"
                               "}\n"));
    run_ok("cc -O1 -g spin.c -o spin && jitprof record -o spin.jitprof -- ./spin");
    json_t *block = json_array_get(blocks_of("spin.jitprof spin"), 0);
    json_int_t in_loop = 0;
    size_t index;
    json_t *host;
    json_array_foreach (json_object_get(item(block, "steps", 0), "host"), index, host) {
        assert_string_not_equal(text_of(host, "text"), "");
        in_loop += strstr(text_of(host, "source"), "sum * 3") ? count_of(host, "self") : 0;
    }
    assert_true(in_loop > 30 && in_loop >= count_of(block, "self") * 9 / 10);
    assert_contains(run_ok("jitprof annotate spin.jitprof main").out, "<spin>");
}
