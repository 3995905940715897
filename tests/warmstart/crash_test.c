/* Warm-ups that die, and entries that cannot be translated. */
#include "warmstart/commit.h"
#include "warmstart/host.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    KILLED = 128 + SIGKILL
};

/* Runs a warm-up in a child that dies if it is offered that function. Returns its status. */
static int warm_up_dying_at(uint32_t function)
{
    pid_t child = fork();
    if (child != 0)
        return status_of(child);
    struct jitprof_warm *warm = open_game();
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    while (jitprof_warm_next(warm, &offer) == 0) {
        if (offer.address == address_of(function))
            raise(SIGKILL);
        jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED);
    }
    _exit(jitprof_warm_close(warm) != 0);
}

static bool is_offered(uint32_t function)
{
    struct offers offers = peek(NULL);
    for (size_t i = 0; i < offers.count; i++)
        if (offers.items[i].address == address_of(function))
            return true;
    return false;
}

TEST(an_entry_that_crashed_the_warm_up_is_skipped)
{
    remember(0, 10);
    assert_int_equal(warm_up_dying_at(4), KILLED);
    struct jitprof_warm_stats stats;
    assert_string_equal(numbers_of(peek(&stats)), "0-3 5-9");
    assert_int_equal(stats.crashed, 1);
    assert_ok(warm_up_dying_at(4));
    assert_ok(unlink(PROFILE ".lock")); /* the mark is in the profile by now */
    assert_remembered("0-3 5-9");
}

TEST(crashes_add_up_although_no_run_lives_to_save)
{
    remember(0, 10);
    assert_int_equal(warm_up_dying_at(2), KILLED);
    assert_int_equal(warm_up_dying_at(7), KILLED);
    assert_int_equal(warm_up_dying_at(5), KILLED);
    assert_remembered("0-1 3-4 6 8-9");
}

TEST(a_bystander_is_forgiven_once_the_host_has_translated_it)
{
    remember(0, 10);
    for (int accident = 0; accident < 3; accident++) {
        assert_int_equal(warm_up_dying_at(4), KILLED);
        remember(4, 1);
        assert_true(is_offered(4));
        assert_ok(warm_up_dying_at(99));
    }
}

TEST(an_entry_that_crashes_twice_running_is_barred_until_cleared)
{
    remember(0, 10);
    for (int crash = 0; crash < 2; crash++) {
        assert_int_equal(warm_up_dying_at(4), KILLED);
        remember(4, 1);
    }
    remember(4, 1);
    assert_remembered("0-3 5-9");

    assert_int_equal(warm_up_dying_at(5), KILLED);
    struct jitprof_warm *warm = open_game();
    assert_ok(jitprof_warm_clear(warm));
    note_range(warm, 4, 2);
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("4-5");
}

TEST(a_failed_entry_is_marked_and_a_declined_one_is_not)
{
    remember(0, 3);
    struct jitprof_warm *warm = open_game();
    struct jitprof_warm_offer first = take_offer(warm), second = take_offer(warm);
    assert_ok(jitprof_warm_done(warm, &second, JITPROF_WARM_DECLINED));
    assert_ok(jitprof_warm_done(warm, &first, JITPROF_WARM_FAILED));
    add_module(warm, "game", BASE);
    assert_string_equal(numbers_of(warm_up(warm)), "1-2");
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("1-2");
}

TEST(an_open_offer_of_a_living_run_is_no_crash)
{
    remember(0, 10);
    struct jitprof_warm *warm = open_game();
    take_offer(warm);
    assert_remembered("0-9");
    assert_int_equal(warm_up_dying_at(6), KILLED);
    assert_remembered("0-5 7-9");
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-5 7-9");
}

TEST(rubbish_in_the_lock_file_marks_nothing)
{
    remember(0, 10);
    test_write_file(PROFILE ".lock", (struct jp_span){(char *)guest_code, 5001});
    assert_remembered("0-9");
    assert_int_equal(warm_up_dying_at(6), KILLED);
    assert_remembered("0-5 7-9");
}

TEST(a_link_at_the_lock_file_is_not_written_through)
{
    remember(0, 10);
    test_write_file("victim", jp_span_of("mine"));
    for (int hard = 0; hard < 2; hard++) {
        assert_ok(unlink(PROFILE ".lock"));
        assert_ok((hard ? link : symlink)("victim", PROFILE ".lock"));
        assert_remembered("0-9");
        assert_contains(logged(), "a crash in the warm-up may repeat");
        assert_file_is("victim", jp_span_of("mine"));
    }
}

TEST(a_descriptor_that_the_host_took_over_is_left_alone)
{
    remember(0, 10);
    int lowest = dup(0);
    close(lowest);
    struct jitprof_warm *warm = open_game();
    take_offer(warm);
    assert_ok(close(lowest));
    assert_int_equal(open("mine", O_RDWR | O_CREAT, 0600), lowest);
    assert_string_equal(numbers_of(warm_up(warm)), "1-9");
    assert_ok(jitprof_warm_close(warm));
    assert_contains(logged(), "a crash in the warm-up may repeat");
    assert_int_equal(lseek(lowest, 0, SEEK_END), 0);
}

TEST(a_lock_file_that_is_emptied_during_a_warm_up_does_no_harm)
{
    remember(0, 1000);
    struct jitprof_warm *warm = open_game();
    for (int i = 0; i < 1000; i++) {
        struct jitprof_warm_offer offer = take_offer(warm);
        assert_ok(truncate(PROFILE ".lock", 0));
        assert_ok(jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED));
    }
    assert_ok(jitprof_warm_close(warm));
    assert_string_equal(logged(), "");
    assert_remembered("0-999");
}

/* Forks a child that lives until `lifeline` has no writer, and waits until it runs. */
static void leave_a_child(const int lifeline[2])
{
    int started[2];
    char byte;
    assert_ok(pipe(started));
    bool is_child = fork() == 0;
    close(started[1]);
    close(lifeline[1]);
    assert_ok(read(is_child ? lifeline[0] : started[0], &byte, 1));
    if (is_child)
        _exit(0);
}

TEST(a_child_that_outlives_a_crash_neither_hides_it_nor_blocks_saves)
{
    remember(0, 10);
    int lifeline[2];
    assert_ok(pipe(lifeline));
    pid_t parent = fork();
    if (parent == 0) {
        take_offer(open_game());
        struct jp_warm_files files;
        struct jp_warm_commit save;
        assert_ok(jp_warm_files_init(&files, PROFILE, NULL));
        assert_ok(jp_warm_commit_begin(&save, &files, true, NULL));
        leave_a_child(lifeline);
        raise(SIGKILL);
    }
    assert_int_equal(status_of(parent), KILLED);
    assert_remembered("1-9");
    remember(10, 1);
    assert_remembered("10 1-9");
    close(lifeline[1]);
}
