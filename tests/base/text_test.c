#include "support/test.h"

#include "base/cursor.h"

TEST(numbers_stop_at_their_end_and_refuse_overflow)
{
    uint64_t value = 0;
    struct jp_span rest = jp_span_of("0xFFff 12z");
    assert_true(jp_take_hex(&rest, &value));
    assert_int_equal(value, 0xffff);
    assert_false(jp_take_decimal(&rest, &value));
    jp_take_blanks(&rest);
    assert_true(jp_take_decimal(&rest, &value));
    assert_int_equal(value, 12);
    assert_span(rest, "z");

    rest = jp_span_of("10000000000000000");
    assert_false(jp_take_hex(&rest, &value));
    rest = jp_span_of("18446744073709551616");
    assert_false(jp_take_decimal(&rest, &value));
}

TEST(only_well_formed_utf8_has_a_size)
{
    assert_int_equal(jp_utf8_size(jp_span_of("a")), 1);
    assert_int_equal(jp_utf8_size(jp_span_of("\xc3\xa9")), 2);
    assert_int_equal(jp_utf8_size(jp_span_of("\xf4\x8f\xbf\xbf")), 4);
    const char *bad[] = {"\x80",         "\xc0\x80",         "\xe2\x82",
                         "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"};
    for (size_t i = 0; i < JP_LENGTH(bad); i++)
        assert_int_equal(jp_utf8_size(jp_span_of(bad[i])), 0);
}

TEST(a_cursor_reads_what_a_buffer_wrote_and_then_fails)
{
    struct jp_buffer buffer = {0};
    jp_put_varint(&buffer, UINT64_MAX);
    jp_put_fixed(&buffer, 0x0102, 2);
    jp_put_format(&buffer, "%0200d%c", 7, 0);
    struct jp_cursor cursor = jp_cursor_of(jp_buffer_span(&buffer));
    cursor.big_endian = true;
    assert_int_equal(jp_read_varint(&cursor), UINT64_MAX);
    assert_int_equal(jp_read_u16(&cursor), 0x0201);
    assert_int_equal(jp_read_string(&cursor).size, 200);
    assert_false(cursor.failed);
    assert_int_equal(jp_read_u8(&cursor), 0);
    assert_true(cursor.failed);
    jp_buffer_free(&buffer);
}
