/* Finds what is wrong with a jitdump or perf map, by the ways of the programs that read them. */
#ifndef JP_IMPORT_CHECK_H
#define JP_IMPORT_CHECK_H

#include "base/array.h"
#include "import/check_faults.h"
#include "import/input.h"

struct jp_finding {
    uint64_t offset;
    uint64_t line; /* from 1; 0 in a binary file */
    char *detail;  /* it may hold any bytes of the file's */
};

/* Set the first; the rest starts as {0}. */
struct jp_check {
    size_t kept;   /* how many findings of each fault to keep; all are counted */
    char *summary; /* what the file is, and what it holds */
    struct {
        uint64_t count;
        JP_ARRAY(struct jp_finding) first;
    } faults[JP_FAULTS];
    /* For a file of samples, which has no findings. */
    JP_ARRAY(char *) notes;
    bool is_damaged;
};

/* Fails only if the file cannot be read, or is in no format that we know. Free it either way. */
int jp_check_file(struct jp_check *check, const char *path, struct jp_error *error);

/* How many faults lose data, or give wrong names, in perf or samply; and how many others. */
uint64_t jp_check_errors(const struct jp_check *check);
uint64_t jp_check_warnings(const struct jp_check *check);

void jp_check_free(struct jp_check *check);

/* For the checkers of each format. */
void jp_check_report(struct jp_check *check, enum jp_fault fault, uint64_t offset, uint64_t line,
                     const char *format, ...) JP_PRINTF(5, 6);
int jp_check_jitdump(struct jp_check *check, const struct jp_input *input, struct jp_error *error);
int jp_check_perfmap(struct jp_check *check, const struct jp_input *input, struct jp_error *error);

/* The printf arguments for "%.*s" of a name, which may be very long. */
#define JP_NAME_ARGS(name) JP_SPAN_ARGS(jp_span_head(name, 80))

bool jp_is_utf8(struct jp_span text);

#endif
