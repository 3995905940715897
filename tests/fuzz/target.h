/* A parser under test. libFuzzer drives it (libfuzzer.c), and so does a quick replay that needs no
 * special compiler (replay_test.c). Both work in an empty folder of their own. */
#ifndef JP_TESTS_FUZZ_TARGET_H
#define JP_TESTS_FUZZ_TARGET_H

#include "base/buffer.h"
#include "base/must.h"

#include <stdio.h>

/* Where a target leaves the file that it parses, for you to give to the tool after a failure. */
#define FUZZ_INPUT "input"

/* Lengths, checksums and compression would stop nearly every mutation at the door. So an input may
 * instead be pieces with this between them, which its target makes into a well-formed file. */
#define FUZZ_SEPARATOR "\xca\xfe\x5e\x9a"

struct fuzz_seeds {
    JP_ARRAY(struct jp_buffer) list;
};

struct fuzz_target {
    const char *name;
    void (*make_seeds)(struct fuzz_seeds *seeds);
    /* Aborts on a fault. True if the input was accepted, as each seed must be. */
    bool (*run)(struct jp_span input);
};

#define FUZZ_TARGETS(X) \
    X(recording)        \
    X(jitdump)          \
    X(perfmap)          \
    X(checker) X(perf_data) X(reprof) X(eh_frame) X(walker) X(guest_symbols) X(warm) X(ryujinx)

#define FUZZ_DECLARE(name) extern const struct fuzz_target fuzz_##name;
FUZZ_TARGETS(FUZZ_DECLARE)

/* Runs a target, which meanwhile can open no file outside the working folder, whatever paths the
 * input holds. It must leave no descriptor open. */
bool fuzz_run(const struct fuzz_target *target, struct jp_span input);

/* Values that break arithmetic, as formats write them. The list ends with an empty span. */
extern const struct jp_span fuzz_words[];

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
#define fuzz_check(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* An empty seed to fill, which is valid until the next one. */
struct jp_buffer *fuzz_new_seed(struct fuzz_seeds *seeds);
void fuzz_seed_file(struct fuzz_seeds *seeds, const char *path);
void fuzz_seeds_free(struct fuzz_seeds *seeds);

/* Replaces a file without truncating it, which some file systems would make wait for the disk. */
void fuzz_write(const char *path, struct jp_span contents);

void fuzz_put_piece(struct jp_buffer *seed, struct jp_span piece);
/* Empty once there are no more. */
struct jp_span fuzz_take_piece(struct jp_span *rest);

/* Calls `run` on the file that `assemble` makes of the input or, if that is NULL, on the input. */
bool fuzz_assembled(struct jp_span input, void (*assemble)(struct jp_span, struct jp_buffer *),
                    bool (*run)(struct jp_span));

/* A stream for a view, and the end of it, which checks that it holds nothing to upset a terminal.
 */
FILE *fuzz_open_text(void);
void fuzz_close_text(FILE *text);

#endif
