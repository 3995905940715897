/* Files that are damaged, newer, or something else altogether. */
#include "support/command.h"
#include "warmstart/deflate.h"
#include "warmstart/format.h"
#include "warmstart/host.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    HEADER_SIZE = 32
};

/* Leaves functions 0-29 in the backup and 0-39 in the main file, whose bytes it returns. */
static struct jp_span two_generations(void)
{
    remember(0, 30);
    remember(0, 40);
    return test_read_file(PROFILE);
}

static void check_fallback(struct jp_span damaged)
{
    test_write_file(PROFILE, damaged);
    struct jitprof_warm_stats stats;
    bool backed_up = test_file_exists(BACKUP);
    assert_string_equal(numbers_of(peek(&stats)), backed_up ? "0-29" : "");
    assert_int_equal(stats.source, backed_up ? JITPROF_WARM_BACKUP : JITPROF_WARM_COLD);
    assert_int_equal(stats.load_status, damaged.size ? JITPROF_EFORMAT : JITPROF_ENOENT);
    assert_contains(stats.load_message, backed_up ? "using the backup " : "starting cold: ");
    assert_contains(stats.load_message, PROFILE " is ");
    assert_file_is(PROFILE, damaged);
}

TEST(every_flipped_byte_and_every_cut_is_noticed)
{
    struct jp_span good = two_generations();
    char *bytes = test_keep(jp_span_copy(good));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < good.size; i++) {
            check_fallback(jp_span_head(good, i));
            bytes[i] = (char)(good.data[i] ^ (round ? 0xff : 1 << i % 8));
            check_fallback((struct jp_span){bytes, good.size});
            bytes[i] = good.data[i];
        }
        check_fallback((struct jp_span){bytes, good.size + 1});
        unlink(BACKUP);
    }
}

TEST(a_damaged_file_is_moved_aside_and_the_main_file_restored)
{
    struct jp_span good = two_generations(), backup = test_read_file(BACKUP);
    for (size_t number = 1; number <= 2; number++) {
        test_write_file(PROFILE, jp_span_head(good, 50 + number));
        assert_ok(jitprof_warm_close(open_game()));
        assert_contains(logged(), PROFILE " is damaged: it is cut short");
        struct jitprof_warm_stats stats;
        assert_string_equal(numbers_of(peek(&stats)), "0-29");
        assert_int_equal(stats.source, JITPROF_WARM_FILE);
        assert_file_is(BACKUP, backup);
    }
    assert_file_is(PROFILE ".damaged-1", jp_span_head(good, 51));
    assert_file_is(PROFILE ".damaged-2", jp_span_head(good, 52));
}

TEST(a_damaged_backup_is_moved_aside)
{
    struct jp_span good = two_generations();
    test_write_file(BACKUP, jp_span_of("notes"));
    remember(0, 50);
    assert_file_is(BACKUP ".damaged-1", jp_span_of("notes"));
    assert_file_is(BACKUP, good);
}

TEST(a_cold_start_gives_both_reasons)
{
    test_write_file(PROFILE, jp_span_head(two_generations(), 40));
    test_write_file(BACKUP, jp_span_of("notes"));
    struct jitprof_warm_stats stats;
    peek(&stats);
    assert_contains(stats.load_message, PROFILE " is damaged: it is cut short, and ");
    assert_contains(stats.load_message, BACKUP " is not a warm-start profile");
}

/* A file with right checksums, written from the documented layout. */
static struct jp_span seal(uint32_t version, struct jp_span body)
{
    struct jp_buffer file = {0};
    jp_put_text(&file, "JPWARM\r\n");
    jp_put_fixed(&file, version, 4);
    jp_put_fixed(&file, XXH3_64bits(file.data, 12), 4);
    jp_put_fixed(&file, body.size, 8);
    jp_put_fixed(&file, XXH3_64bits(body.data, body.size), 8);
    jp_put_span(&file, body);
    test_keep(file.data);
    return jp_buffer_span(&file);
}

TEST(a_newer_file_is_left_as_it_is)
{
    two_generations();
    struct jp_span backup = test_read_file(BACKUP);
    struct jp_span newer = jp_span_head(seal(2, jp_span_of("to come")), 16);
    struct jitprof_warm *earlier = open_game();
    test_write_file(PROFILE, newer);
    struct jitprof_warm *warm = open_game();
    struct jitprof_warm_stats stats = stats_of(warm);
    assert_int_equal(stats.load_status, JITPROF_ENEWER);
    assert_contains(stats.load_message, "format version 2, which is newer");
    assert_string_equal(numbers_of(warm_up(warm)), "0-29");
    assert_int_equal(jitprof_warm_close(warm), JITPROF_ENEWER);
    assert_ok(jitprof_warm_clear(earlier));
    assert_int_equal(jitprof_warm_close(earlier), JITPROF_ENEWER);
    assert_file_is(PROFILE, newer);
    assert_file_is(BACKUP, backup);
}

TEST(a_newer_backup_is_left_as_it_is)
{
    struct jp_span newer = seal(7, jp_span_of("to come"));
    test_write_file(BACKUP, newer);
    remember(0, 2);
    remember(0, 3);
    assert_remembered("0-2");
    assert_file_is(BACKUP, newer);
}

TEST(a_fifo_or_folder_neither_blocks_nor_is_replaced)
{
    for (int folder = 0; folder < 2; folder++) {
        assert_ok((folder ? mkdir : mkfifo)(PROFILE, 0700));
        struct jitprof_warm *warm = open_game();
        assert_contains(stats_of(warm).load_message, folder ? "directory" : "not a regular file");
        note_range(warm, 0, 1);
        assert_int_equal(jitprof_warm_close(warm), JITPROF_EIO);
        run_ok("test -%c " PROFILE " && rm -r " PROFILE, folder ? 'd' : 'p');
    }
}

/* One entry in the module "game", from these nine column values. */
static struct jp_span body_of(const uint64_t columns[9])
{
    struct jp_buffer plain = {0}, packed = {0}, body = {0};
    for (size_t i = 0; i < 9; i++)
        jp_put_varint(&plain, columns[i]);
    jp_deflate(jp_buffer_span(&plain), &packed);
    jp_put_bytes(&body, "\1\0\1game\0\0\1", 10);
    jp_put_varint(&body, packed.size);
    jp_put_span(&body, jp_buffer_span(&packed));
    jp_buffer_free(&plain);
    jp_buffer_free(&packed);
    test_keep(body.data);
    return jp_buffer_span(&body);
}

static int read_whole(struct jp_span file)
{
    struct jp_warm_profile profile = {0};
    assert_ok(jp_warm_verify(file, "file", NULL));
    int status = jp_warm_decode(file, "file", &profile, NULL);
    jp_warm_profile_free(&profile);
    return status;
}

TEST(values_out_of_range_are_refused_despite_a_right_checksum)
{
    const uint64_t wide = UINT64_C(1) << 33, good[9] = {2, 2 * FUNCTION_SIZE * 5, 0, 1};
    test_write_file(PROFILE, seal(1, body_of(good)));
    assert_remembered("5");
    const uint64_t bad[][2] = {{0, 0}, {0, 4},   {2, wide}, {3, 0},    {3, 256},
                               {4, 4}, {5, 256}, {6, wide}, {8, wide}, {8, 4}};
    for (size_t i = 0; i < JP_LENGTH(bad); i++) {
        uint64_t columns[9];
        memcpy(columns, good, sizeof good);
        columns[bad[i][0]] = bad[i][1];
        assert_int_equal(read_whole(seal(1, body_of(columns))), JITPROF_EFORMAT);
    }
}

TEST(malformed_entries_end_the_warm_up_and_the_save_falls_back)
{
    two_generations();
    struct jp_span malformed = seal(1, body_of((uint64_t[9]){0}));
    test_write_file(PROFILE, malformed);
    struct jitprof_warm *warm = open_game();
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    assert_int_equal(jitprof_warm_next(warm, &offer), JITPROF_EFORMAT);
    assert_contains(logged(), "its contents are malformed");
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-29");
    assert_file_is(PROFILE ".damaged-1", malformed);
}

TEST(random_bodies_are_read_or_refused)
{
    struct jp_span good = jp_span_after(two_generations(), HEADER_SIZE);
    require_true(good.size > 0);
    uint64_t seed = 6;
    size_t refused = 0;
    for (int round = 0; round < 5000; round++) {
        char *body = test_keep(jp_span_copy(good));
        for (int edit = 0; edit <= round % 3; edit++)
            body[test_random(&seed) % good.size] = (char)test_random(&seed);
        int status = read_whole(seal(1, (struct jp_span){body, good.size}));
        assert_true(status == 0 || status == JITPROF_EFORMAT);
        refused += status != 0;
    }
    assert_in_range(refused, 1000, 4999);
}
