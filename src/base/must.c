#include "base/must.h"

#include <stdarg.h>
#include <stdio.h>

void jp_out_of_memory(void)
{
    fputs("jitprof: out of memory\n", stderr);
    exit(1);
}

char *jp_copy(struct jp_span text)
{
    char *copy = jp_span_copy(text);
    jp_must(copy);
    return copy;
}

char *jp_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    jp_must(size >= 0);
    return text;
}
