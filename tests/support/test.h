/* The frame of every test program. Each TEST(name) { ... } runs under cmocka, in a process of its
 * own, with a new, empty working directory that is removed if it passes.
 * `PROGRAM NAME` runs one test; `PROGRAM` alone runs each in turn. */
#ifndef JP_TESTS_TEST_H
#define JP_TESTS_TEST_H

#include "base/buffer.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdlib.h>

void test_register(const char *name, void (*body)(void));

#define TEST(name)                                                 \
    static void test_##name(void);                                 \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(#name, test_##name);                         \
    }                                                              \
    static void test_##name(void)

/* A skip says why, and CTest counts it apart from the passes. */
_Noreturn void test_skip(const char *format, ...) JP_PRINTF(1, 2);
_Noreturn void test_fail(const char *file, int line, const char *format, ...) JP_PRINTF(3, 4);

/* Unlike cmocka's assertions, these tell a static analyser that a failure does not return. */
#define require(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))
#define require_true(condition) require(condition, "not true: %s", #condition)

void test_near(const char *file, int line, const char *what, double actual, double expected,
               double tolerance);
void test_contains(const char *file, int line, const char *text, const char *part, bool expected);
void test_span(const char *file, int line, struct jp_span actual, const char *expected);

#define assert_near(actual, expected, tolerance) \
    test_near(__FILE__, __LINE__, #actual, (double)(actual), expected, tolerance)
#define assert_contains(text, part) test_contains(__FILE__, __LINE__, text, part, true)
#define assert_lacks(text, part) test_contains(__FILE__, __LINE__, text, part, false)
#define assert_span(actual, expected) test_span(__FILE__, __LINE__, actual, expected)

/* Text and memory from these live until the test ends. */
void *test_keep(void *memory);
const char *test_format(const char *format, ...) JP_PRINTF(1, 2);
struct jp_span test_read_file(const char *path); /* followed by a NUL */

void test_write_file(const char *path, struct jp_span contents);
bool test_file_exists(const char *path);

/* The same sequence for the same starting `*state`. */
uint64_t test_random(uint64_t *state);

#endif
