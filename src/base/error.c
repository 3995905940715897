#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void jp_error_set(struct jp_error *error, int status, const char *format, ...)
{
    if (!error)
        return;
    /* Formatted aside, so that the old message may be one of the arguments. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->status = status;
}

void jp_error_set_errno(struct jp_error *error, int number, const char *format, ...)
{
    if (!error)
        return;
    char subject[sizeof error->message - 128]; /* the cause must fit after it */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    jp_error_set(error, jp_status_of_errno(number), "%s: %s", subject, strerror(number));
    errno = number;
}
