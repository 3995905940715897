/* reicast's profiles. The file is written from the format's description. */
#include "support/report.h"

#define MARKER "==xx==xx==\n"

static const char profile_text[] =
    MARKER "vaddr:\n"
           "00010000-00020000 r-xp 00000000 08:01 70 /usr/bin/reicast\n"
           "b4000000-b4100000 rwxp 00000000 00:00 0 \n"
           "b6e00000-b6e10000 r-xp 00000000 08:01 76 /data/libnullDC_Core.so\n"
           "b6f00000-b6f01000 r--p 00000000 08:01 77 /lib/a:b/libm.so\n"
           "b6f02000-b6f20000 r-xp 00001000 08:01 77 /lib/a:b/libm.so\n"
           "b6f02000-b6f20000 r-xp 00001000 08:01 77 /lib/a:b/libm.so\n" MARKER ".map:\n"
           "Linker script and memory map\n"
           " .text          0x00001000      0x200 core.o\n"
           "                0x00001000                sh4_execute\n"
           "                0x00001100                ta_parse" MARKER "libsym:/lib/a:b/libm.so\n"
           "00002A41 96 sinf\n"
           "00002aa1 0 _ZN4math3cosEf\n"
           "00002c01 16 tanf\n" MARKER "future:\nanything\n" MARKER "jitsym:SH4\n"
           "0xb4001000 212 8C0100A0\n"
           "b40010d4 20 8C010200\n" MARKER "samples:333\n"
           "0xb4001010 (nil)\n"
           "0xb40010d3 0x0\n"
           "0xb40010d4 0xb6f02a40\n"
           "0xb4002000 0xb6f02aa0\n"
           "b6e01104 0xb6f02b80\n"
           "0x00010100 0xb6f02c10\n";

static void assert_is_read(const char *arguments)
{
    static const struct {
        const char *name;
        int samples;
    } rows[] = {{"SH4_8C0100A0", 2},
                {"SH4_8C010200", 1},
                {"sinf", 1},
                {"math::cos(float)", 2},
                {"ta_parse", 1},
                {"[unnamed generated", 1},
                {"[unnamed in reicast]", 1},
                {"[unnamed in libm.so]", 1}};
    json_t *profile = report(arguments);
    assert_int_equal(report_count(profile, "samples"), 10);
    for (size_t i = 0; i < JP_LENGTH(rows); i++)
        require(report_sum(profile, rows[i].name, "self") == rows[i].samples, "%s in:\n%s",
                rows[i].name, run("jitprof report %s", arguments).out);
}

static void write_profile(void)
{
    test_write_file("0.reprof", jp_span_of(profile_text));
}

TEST(blocks_libraries_and_the_link_map_name_the_samples)
{
    write_profile();
    assert_is_read("0.reprof");
    assert_int_equal(report_sum(report("--by thread 0.reprof"), "emulation", "self"), 6);
    assert_int_equal(report_count(report("--from 0.001 0.reprof"), "samples"), 4);
    assert_contains(run_ok("jitprof report 0.reprof").out, "wall-time at 3,003 Hz");
}

TEST(guest_symbols_apply_and_an_import_keeps_every_name)
{
    write_profile();
    run_ok("jitprof import 0.reprof");
    assert_is_read("");
    run_ok("echo '8c010000 00000400 T game_loop' >game.sym");
    assert_int_equal(report_sum(report("--guest-symbols game.sym 0.reprof"), "game_loop", "self"),
                     3);
}

TEST(line_ends_a_byte_order_mark_and_blank_rows_change_nothing)
{
    write_profile();
    assert_is_read("<(sed 's/$/\\r/' 0.reprof)");
    assert_is_read("<(printf '\\xef\\xbb\\xbf'; cat 0.reprof)");
    assert_is_read("<(tr '\\n' '\\r' <0.reprof)");
    assert_is_read("<(echo; sed G 0.reprof)");
    assert_is_read("<(echo My game; cat 0.reprof)");
    assert_is_read("<(head -c -1 0.reprof)");
}

TEST(a_row_cut_by_a_crash_is_left_out_and_noted)
{
    write_profile();
    run_ok("printf '0xb4001010 0xb6f0' >>0.reprof");
    assert_is_read("0.reprof");
    assert_contains(run_ok("jitprof report 0.reprof").out, "skipped 1 cut or malformed row");
    assert_refused(run("head -5 0.reprof | jitprof report -"), 1, "ends before its samples begin");
    assert_refused(run("sed s/:333/:/ 0.reprof | jitprof report -"), 1, "has no period");
}
