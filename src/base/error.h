/* A failure's code and its one-line explanation. Where a function takes a `struct jp_error *`, it
 * returns 0, or a negative JITPROF_ code after filling that in. The pointer may be NULL. */
#ifndef JP_BASE_ERROR_H
#define JP_BASE_ERROR_H

#include "base/util.h"

#include <errno.h>
#include <jitprof/common.h>

struct jp_error {
    int status;
    char message[1024];
};

void jp_error_set(struct jp_error *error, int status, const char *format, ...) JP_PRINTF(3, 4);
void jp_error_set_errno(struct jp_error *error, int number, const char *format, ...)
    JP_PRINTF(3, 4);

static inline int jp_status_of_errno(int number)
{
    switch (number) {
    case ENOMEM:
        return JITPROF_ENOMEM;
    case ENOENT:
    case ESRCH:
        return JITPROF_ENOENT;
    case EACCES:
    case EPERM:
        return JITPROF_EPERM;
    case ENOSYS:
    case EOPNOTSUPP:
        return JITPROF_ENOTSUP;
    default:
        return JITPROF_EIO;
    }
}

/* Both evaluate to the status, so that one statement explains and returns. They are macros because
 * static analysers do not look into variadic functions, and would take the result for success.
 * jp_fail_errno appends ": " and the text for the current errno, which it preserves. */
#define jp_fail(error, status, ...) (jp_error_set(error, status, __VA_ARGS__), (status))
#define jp_fail_errno(error, ...) \
    (jp_error_set_errno(error, errno, __VA_ARGS__), jp_status_of_errno(errno))
#define jp_fail_memory(error) jp_fail(error, JITPROF_ENOMEM, "out of memory")

#endif
