/* A host for the tests. Its guest has numbered functions of FUNCTION_SIZE random bytes. */
#ifndef JP_TESTS_WARMSTART_HOST_H
#define JP_TESTS_WARMSTART_HOST_H

#include "support/test.h"

#include <jitprof/warmstart.h>

#define PROFILE "game.warm"
#define BACKUP PROFILE ".bak"
#define BASE UINT64_C(0x80000000)
#define FUNCTION_SIZE 16
#define GUEST_FUNCTIONS 4096

#define assert_ok(call) assert_int_equal(call, 0)

extern uint8_t guest_code[GUEST_FUNCTIONS * FUNCTION_SIZE];

static inline uint64_t address_of(uint64_t function)
{
    return BASE + function * FUNCTION_SIZE;
}

/* Opens PROFILE, with no modules. All that it logs gathers in logged(). */
struct jitprof_warm *open_bare(struct jitprof_warm_options options);
const char *logged(void);

/* A module whose code is guest_code. */
void add_module(struct jitprof_warm *warm, const char *name, uint64_t base);

/* Opens PROFILE with the module "game" at BASE. */
struct jitprof_warm *open_with(struct jitprof_warm_options options);
struct jitprof_warm *open_game(void);

/* Fills in `struct_size`. */
void note(struct jitprof_warm *warm, struct jitprof_warm_function function);

/* Notes functions in order, with hashes. */
void note_range(struct jitprof_warm *warm, uint32_t first, uint32_t count);

/* A whole run that does only that. */
void remember(uint32_t first, uint32_t count);

/* The next offer, which must exist, and stays open. */
struct jitprof_warm_offer take_offer(struct jitprof_warm *warm);

/* They live until the test ends. */
struct offers {
    struct jitprof_warm_offer *items;
    size_t count, capacity;
};

/* Takes every offer, and gives each this outcome. */
struct offers answer_all(struct jitprof_warm *warm, enum jitprof_warm_outcome outcome);
struct offers warm_up(struct jitprof_warm *warm);

/* What a run with the module "game" would be offered now, and its statistics, without saving. */
struct offers peek(struct jitprof_warm_stats *stats);

/* The numbers of the functions, with runs shortened, such as "0-4 9 7". */
const char *numbers_of(struct offers offers);
#define assert_remembered(expected) assert_string_equal(numbers_of(peek(NULL)), expected)

struct jitprof_warm_stats stats_of(struct jitprof_warm *warm);

/* Fails unless the file holds exactly these bytes. */
void assert_file_is(const char *path, struct jp_span bytes);

/* Waits for a child, and returns its status as a shell gives it. */
int status_of(int child);

#endif
