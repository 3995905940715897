/* The interpreter and the recompiler share their decoder, so QEMU checks all three. */
#include "guests.h"

TEST(every_instruction_does_what_it_does_in_qemu)
{
    need_program("qemu-mipsel");
    struct outcome expected = run("qemu-mipsel " GUEST("instructions"));
    assert_int_equal(expected.status, 42);
    require_true(strlen(expected.out) > 60 * sizeof "12345678");

    static const char *const modes[] = {"", "--interpret"};
    for (size_t i = 0; i < JP_LENGTH(modes); i++) {
        struct outcome outcome = run("mips %s " GUEST("instructions"), modes[i]);
        assert_int_equal(outcome.status, expected.status);
        assert_string_equal(outcome.out, expected.out);
    }
}
