/* As much of cmocka as the cross-built tests use. Debian has the real one for AArch64 only on a
 * machine that has been set up for that architecture. Each test has a process of its own, so a
 * failure simply ends it. */
#ifndef JP_TESTS_CMOCKA_STAND_IN_H
#define JP_TESTS_CMOCKA_STAND_IN_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*test_func)(void **state);
    void *initial_state;
};

static inline int run_stand_in(struct CMUnitTest test)
{
    test.test_func(&test.initial_state);
    return 0;
}

#define cmocka_run_group_tests_name(name, group, setup, teardown) run_stand_in((group)[0])
#define skip() exit(77)
#define _fail(file, line) (fprintf(stderr, "%s:%d: failed\n", file, line), exit(1))

#define assert_true(condition) ((condition) ? (void)0 : _fail(__FILE__, __LINE__))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_false(pointer)
#define assert_non_null(pointer) assert_true(pointer)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_in_range(value, low, high) \
    assert_true((uintmax_t)(value) - (uintmax_t)(low) <= (uintmax_t)(high) - (uintmax_t)(low))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

#endif
