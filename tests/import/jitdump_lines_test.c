/* Line tables as each real writer has them. The block is 0x80 bytes at 0x1000. */
#include "import/transcript.h"

#define SCRIPT "/home/user/game/src/app.js"

static struct dump begin(bool is_v8)
{
    struct dump dump = {0};
    dump_header(&dump);
    patch_number(&dump.image, HEADER_PADDING, is_v8 ? 0xdeadbeef : 0, 4);
    return dump;
}

/* The rows of the block. */
static const char *finish(struct dump *dump, const char *name)
{
    dump_load(dump, 0x1000, 0x80, name);
    const char *block = strstr(read_dump(dump), " 1000+80 @");
    require_true(block);
    return block + strlen(" 1000+80 @1000");
}

static const char *rows_of(const struct dump_line *lines)
{
    struct dump dump = begin(false);
    dump_lines(&dump, 0x1000, lines);
    return finish(&dump, "f");
}

#define ROWS(...) rows_of((struct dump_line[]){__VA_ARGS__, {0}})

TEST(a_table_may_end_in_any_way)
{
    const char *expected = " 0=a:1 10=a:2\n";
    assert_string_equal(ROWS({0x1000, 1, "a"}, {0x1010, 2, "a"}), expected);
    assert_string_equal(ROWS({0x1000, 1, "a"}, {0x1010, 2, "a"}, {0x1080, 2, "a"}), expected);
    assert_string_equal(ROWS({0x1000, 1, "a"}, {0x1010, 2, "a"}, {0x1080, 0, ""}), expected);
    assert_string_equal(ROWS({0x1080, 0, ""}), "\n");
}

TEST(a_name_of_0xff_repeats_the_one_before)
{
    assert_string_equal(ROWS({0x1000, 1, "a"}, {0x1010, 2, "\xff"}), " 0=a:1 10=a:2\n");
}

TEST(erlangs_first_entry_lies_before_the_code)
{
    assert_string_equal(ROWS({0x1000 - 48, 1, "a"}, {0x1010, 2, "a"}), " 0=a:1 10=a:2\n");
}

TEST(a_shift_is_undone_only_where_it_shows)
{
    assert_string_equal(ROWS({0x1040, 1, "a"}, {0x10b0, 2, "a"}), " 0=a:1 70=a:2\n");
    assert_string_equal(ROWS({0x1040, 1, "a"}, {0x1050, 2, "a"}), " 40=a:1 50=a:2\n");

    struct dump dump = begin(true);
    dump_lines(&dump, 0x1000, (struct dump_line[]){{0x1040, 1, "a"}, {0x1050, 2, "a"}, {0}});
    assert_string_equal(finish(&dump, "f"), " 0=a:1 10=a:2\n");
}

TEST(a_writer_that_shifts_one_table_shifts_all)
{
    struct dump dump = begin(false);
    dump_lines(&dump, 0x5000, (struct dump_line[]){{0x5040, 1, "a"}, {0x5050, 2, "a"}, {0}});
    dump_load(&dump, 0x5000, 0x20, "small");
    dump_lines(&dump, 0x1000, (struct dump_line[]){{0x1044, 1, "a"}, {0}});
    assert_string_equal(finish(&dump, "f"), " 4=a:1\n");
}

TEST(a_bad_table_is_dropped_without_its_block)
{
    assert_string_equal(ROWS({0x1000, 1, "a"}, {0x9000, 2, "a"}), "\n");
    assert_string_equal(ROWS({0x1020, 1, "a"}, {0x1010, 2, "a"}, {0x1030, 3, "a"}),
                        " 20=a:1 30=a:3\n");

    struct dump dump = begin(false);
    size_t record = dump_lines(&dump, 0x1000, (struct dump_line[]){{0x1000, 1, "a"}, {0}});
    patch_number(&dump.image, record + LINES_COUNT, UINT64_MAX, 8);
    assert_string_equal(finish(&dump, "f"), "\n");
}

TEST(padding_and_another_threads_block_may_come_between)
{
    struct dump dump = begin(false);
    dump_pad(&dump, dump_lines(&dump, 0x1000, (struct dump_line[]){{0x1000, 1, "a"}, {0}}), 6);
    dump_load(&dump, 0x5000, 0x20, "other");
    assert_string_equal(finish(&dump, "f"), " 0=a:1\n");
}

TEST(file_names_that_v8_wrote_after_freeing_them_are_restored)
{
    struct dump dump = begin(true);
    size_t record = dump_lines(&dump, 0x1000,
                               (struct dump_line[]){{0x1040, 1, SCRIPT}, {0x1050, 2, SCRIPT}, {0}});
    for (size_t name = record + 48; name < dump.image.bytes.size; name += 16 + sizeof SCRIPT) {
        patch_number(&dump.image, name, 0x55d0c4a3f2e0, 8);
        patch_number(&dump.image, name + 8, 0, 8);
    }
    dump_pad(&dump, record, 2);
    assert_string_equal(finish(&dump, "JS:*f " SCRIPT ":1:1"), " 0=" SCRIPT ":1 10=" SCRIPT ":2\n");
}
