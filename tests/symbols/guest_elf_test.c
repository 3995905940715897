/* Programs that real tool chains built, with those tool chains' own listings as the answer. */
#include "guest_checks.h"

#include <inttypes.h>

static const char program[] = "int score;\n"
                              "static int twice(int x)\n"
                              "{\n"
                              "    return 2 * x + score;\n"
                              "}\n"
                              "int physics(int x)\n"
                              "{\n"
                              "    score += x;\n"
                              "    return twice(x);\n"
                              "}\n"
                              "void _start(void) { for (;;) physics(1); }\n";

static void build(const char *target, const char *options)
{
    need_program("clang");
    need_program("ld.lld");
    need_program("llvm-nm");
    test_write_file("game.c", jp_span_of(program));
    run_ok("clang --target=%s %s -g -fno-pic -c game.c && ld.lld game.o -o game.elf -Map game.map",
           target, options);
}

/* What llvm-nm says of a function in game.elf. */
static struct jp_guest_function listed(const char *name)
{
    struct jp_guest_function function = {.name = name};
    struct jp_span row = jp_span_of(run_ok("llvm-nm -S game.elf | grep ' %s$'", name).out);
    require_true(jp_take_hex(&row, &function.start) && jp_take_prefix(&row, " ") &&
                 jp_take_hex(&row, &function.size));
    return function;
}

static void check_function(struct jp_guest_symbols *symbols, const char *name)
{
    struct jp_guest_function function = listed(name);
    const char *expected =
        test_format("%s %" PRIx64 " %" PRIx64, name, function.start, function.size);
    assert_string_equal(function_at(symbols, function.start), expected);
    assert_string_equal(function_at(symbols, function.start + function.size - 1), expected);
}

/* Compares every other byte's line with llvm-addr2line, directly and from the carried table. */
static void check_lines(struct jp_guest_symbols *symbols, const char *name)
{
    struct jp_guest_function function = listed(name);
    struct jp_span answers =
        jp_span_of(run_ok("seq %" PRIu64 " 2 %" PRIu64 " | xargs printf '0x%%x\\n' |"
                          "llvm-addr2line -e game.elf | sed 's/.*:\\([0-9]*\\).*/\\1/'",
                          function.start, function.start + function.size - 1)
                       .out);
    struct jp_buffer table = {0};
    jp_guest_symbols_put_lines(symbols, function.start + 2, &table);
    for (uint64_t offset = 0; offset < function.size; offset += 2) {
        uint64_t expected = 0;
        jp_take_decimal(&answers, &expected);
        require_true(jp_take_prefix(&answers, "\n"));
        assert_int_equal(jp_guest_symbols_line(symbols, function.start + offset).line, expected);
        assert_int_equal(jp_line_at(jp_buffer_span(&table), offset).line, expected);
    }
    struct jp_span file = jp_line_at(jp_buffer_span(&table), 0).file;
    assert_true(jp_span_starts(file, "/") && jp_span_ends(file, "/game.c"));
    jp_buffer_free(&table);
}

TEST(both_classes_in_both_byte_orders)
{
    const char *const targets[][2] = {
        {"powerpc-unknown-elf", "-gdwarf-2"},    {"mipsel-unknown-elf", "-gdwarf-4"},
        {"mips64-unknown-elf", "-gdwarf-4 -gz"}, {"aarch64-unknown-elf", "-ffunction-sections"},
        {"thumbv7-none-eabi", "-gdwarf-5"},
    };
    for (size_t i = 0; i < JP_LENGTH(targets); i++) {
        build(targets[i][0], targets[i][1]);
        struct jp_guest_symbols *symbols = load_symbols("game.elf");
        check_function(symbols, "physics");
        check_function(symbols, "twice");
        check_lines(symbols, "physics");
        assert_string_equal(function_at(symbols, listed("score").start), "none");
        jp_guest_symbols_free(symbols);
    }
}

/* Each statement of `_start` has a line above 100, and each that is discarded one below. */
static void check_discards(const char *dwarf, unsigned address)
{
    run_ok("{ echo 'volatile int v; void dead(void) {'; yes 'v += 3;' | head -20; echo '}';"
           "echo '#line 101'; echo 'void _start(void) {'; yes 'v ^= 5;' | head -60; echo '}'; } "
           ">game.c && clang --target=mipsel-unknown-elf -g %s -O1 -fno-pic -ffunction-sections -c "
           "game.c && ld.lld --gc-sections -e _start -Ttext=%x game.o -o game.elf",
           dwarf, address);
    struct jp_guest_symbols *symbols = load_symbols("game.elf");
    struct jp_guest_function function = listed("_start");
    assert_int_equal(function.start, address);
    struct jp_buffer table = {0};
    jp_guest_symbols_put_lines(symbols, address, &table);
    for (uint64_t offset = 0; offset < function.size; offset += 4) {
        uint32_t line = jp_guest_symbols_line(symbols, address + offset).line;
        require(line > 100 || (line == 0 && (address == 0 || address + offset < 0x180)),
                "%s: line %u at %#x + %#" PRIx64, dwarf, line, address, offset);
        assert_int_equal(jp_line_at(jp_buffer_span(&table), offset).line, line);
    }
    jp_buffer_free(&table);
    jp_guest_symbols_free(symbols);
}

TEST(code_near_address_0_never_gets_the_lines_of_discarded_code)
{
    build("mipsel-unknown-elf", "");
    run_ok("ld.lld -Ttext=0 game.o -o game.elf");
    struct jp_guest_symbols *symbols = load_symbols("game.elf");
    check_lines(symbols, "physics");
    jp_guest_symbols_free(symbols);
    for (unsigned address = 0; address <= 0x40; address += 0x40) {
        check_discards("-gdwarf-4", address);
        check_discards("-gdwarf-5", address);
    }
}

TEST(listings_agree_with_their_elf_file)
{
    build("mipsel-unknown-elf", "");
    run_ok("llvm-nm -S game.elf >bsd; llvm-nm -P game.elf >posix; gzip <game.elf >game.gz");
    const char *const files[] = {"game.map", "bsd", "posix", "game.gz"};
    for (size_t i = 0; i < JP_LENGTH(files); i++) {
        struct jp_guest_symbols *symbols = load_symbols(files[i]);
        check_function(symbols, "physics");
        check_function(symbols, "twice");
        assert_null(jp_guest_symbols_caveat(symbols));
        jp_guest_symbols_free(symbols);
    }
}

TEST(maps_of_a_host_program_above_4_gib)
{
    need_program("llvm-nm");
    test_write_file("game.c", jp_span_of(program));
    const char *const linkers[] = {"bfd", "gold"};
    for (size_t i = 0; i < JP_LENGTH(linkers); i++) {
        run_ok("cc -fuse-ld=%s -ffunction-sections -fpie -nostdlib -static game.c -o game.elf "
               "-Wl,-Map,game.map,-Ttext=0x7100000000",
               linkers[i]);
        struct jp_guest_symbols *symbols = load_symbols("game.map");
        check_function(symbols, "physics");
        check_function(symbols, "twice");
        assert_contains(jp_guest_symbols_caveat(symbols), "static functions");
        jp_guest_symbols_free(symbols);
    }
}

TEST(assembly_labels_end_at_the_next_symbol_or_their_section)
{
    need_program("clang");
    test_write_file("boot.s", jp_span_of("boot: nop\n nop\n.word 1\n nop\n"
                                         ".type sized, %function\nsized: nop\ninner: nop\n"
                                         ".size sized, 8\nlast: nop\n"));
    run_ok("clang --target=arm-none-eabi -c boot.s");
    struct jp_guest_symbols *symbols = load_symbols("boot.o");
    assert_string_equal(function_at(symbols, 12), "boot 0 10");
    assert_string_equal(function_at(symbols, 20), "sized 10 8");
    assert_string_equal(function_at(symbols, 24), "last 18 4");
    assert_string_equal(function_at(symbols, 28), "none");
    jp_guest_symbols_free(symbols);
}

TEST(powerpc_descriptors_lead_to_the_code)
{
    need_program("powerpc-linux-gnu-ld");
    test_write_file("a.s", jp_span_of(".section .opd,\"aw\"\n.align 3\n.globl step\n"
                                      "step: .quad .Lstep, 0, 0\n.text\nnop\n.Lstep: nop\nblr\n"
                                      ".type step, @function\n.size step, .-.Lstep\n"));
    run_ok("powerpc-linux-gnu-as -a64 a.s -o a.o &&"
           "powerpc-linux-gnu-ld -m elf64ppc -e step -Ttext=0x10000 a.o -o a.elf");
    struct jp_guest_symbols *symbols = load_symbols("a.elf");
    assert_string_equal(function_at(symbols, 0x10008), "step 10004 8");
    jp_guest_symbols_free(symbols);
}

TEST(stripped_and_cut_files_are_refused)
{
    build("mipsel-unknown-elf", "");
    run_ok("llvm-strip game.elf -o stripped; head -c 900 game.elf >cut; head -c 9 game.elf >stub");
    assert_contains(refusal_of("stripped"), "is a stripped ELF");
    assert_contains(refusal_of("cut"), "incomplete");
    assert_contains(refusal_of("stub"), "incomplete");
}
