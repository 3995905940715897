/* The text formats, as tools write them and as users save them again. */
#include "guest_checks.h"
#include "guest_fixtures.h"

/* Saves every fixture through a shell filter, and checks its facts. */
static void check_fixtures(const char *filter, int (*compare)(const char *, const char *))
{
    for (size_t i = 0; i < guest_fixture_count; i++) {
        test_write_file("clean", jp_span_of(guest_fixtures[i]->text));
        run_ok("(%s) <clean >symbols", filter);
        struct jp_guest_symbols *symbols = load_symbols("symbols");
        for (const struct fact *fact = guest_fixtures[i]->facts; fact->function; fact++) {
            const char *found = function_at(symbols, fact->address);
            require(compare(found, fact->function) == 0, "fixture %zu: \"%s\" is not \"%s\"", i,
                    found, fact->function);
        }
        const char *caveat = jp_guest_symbols_caveat(symbols);
        assert_lacks(caveat ? caveat : "", "Skipped");
        jp_guest_symbols_free(symbols);
    }
}

TEST(each_format_is_known_by_its_content)
{
    check_fixtures("cat", strcmp);
}

TEST(line_ends_and_a_bom_change_nothing)
{
    check_fixtures("sed 's/$/\\r/'", strcmp);
    check_fixtures("tr '\\n' '\\r'", strcmp);
    check_fixtures("printf '\\357\\273\\277'; cat", strcmp);
}

TEST(blank_rows_padding_and_a_title_change_nothing)
{
    check_fixtures("sed 's/$/  \\n\\n \\t/'", strcmp);
    check_fixtures("echo 'Symbols of my game, second try'; cat", strcmp);
}

/* A mangled name means something else in the other case. */
static int compare_in_any_case(const char *found, const char *expected)
{
    return strncmp(expected, "step(", 5) == 0 ? 0 : strcasecmp(found, expected);
}

TEST(letter_case_changes_only_the_names)
{
    check_fixtures("tr a-z A-Z", compare_in_any_case);
}

TEST(gzipped_files_are_read)
{
    check_fixtures("gzip", strcmp);
    run_ok("head -c 40 symbols >cut.gz");
    assert_contains(refusal_of("cut.gz"), "incomplete gzip");
}

TEST(other_files_get_the_list_of_formats)
{
    const char *const others[] = {
        "Just some notes\nabout a game.\n",
        "7f0012340000 40 JIT_block\n7f0012340040 2c JIT_other\n",
        "{\"symbols\": []}\n",
    };
    for (size_t i = 0; i < JP_LENGTH(others); i++) {
        test_write_file("other", jp_span_of(others[i]));
        const char *message = refusal_of("other");
        const char *const formats[] = {"ELF",   "Dolphin", "CodeWarrior", "PPSSPP", "no$gba",
                                       "PCSX2", "GNU ld",  "nm",          "Ghidra"};
        for (size_t j = 0; j < JP_LENGTH(formats); j++)
            assert_contains(message, formats[j]);
    }
}

TEST(refusals_name_the_cause)
{
    run_ok(": >empty; mkdir folder; echo '80003100 D score' >data;"
           "printf '\\377\\3768\\0000\\0' >wide;"
           "printf 'Name,Location\\nboot,80000400\\nblit,8.00E+04\\n' >sheet");
    assert_contains(refusal_of("missing"), "No such file");
    assert_contains(refusal_of("folder"), "Is a directory");
    assert_contains(refusal_of("empty"), "is empty");
    assert_contains(refusal_of("data"), "no functions");
    assert_contains(refusal_of("wide"), "UTF-16");
    assert_contains(refusal_of("sheet"), "line 3: a spreadsheet");
}

TEST(unreadable_lines_are_counted)
{
    test_write_file("game.sym", jp_span_of("Title\n\n0880401O b,10\n08804020 c,10\n"));
    struct jp_guest_symbols *symbols = load_symbols("game.sym");
    assert_string_equal(jp_guest_symbols_caveat(symbols),
                        "Skipped 1 unreadable line of game.sym, starting at line 3.");
    assert_string_equal(function_at(symbols, 0x08804020), "c 8804020 10");
    jp_guest_symbols_free(symbols);
}
