#include "announce/paths.h"

#include "announce/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* `result` may be either part. */
static int join(char *result, const char *directory, const char *name)
{
    static char joined[PATH_MAX];
    bool apart = *directory && *name && !jp_span_ends(jp_span_of(directory), "/");
    int size = snprintf(joined, sizeof joined, "%s%s%s", directory, apart ? "/" : "", name);
    if (size < 0 || size >= PATH_MAX)
        return jp_fail(&jp_state.error, JITPROF_ELIMIT, "the path of %.200s is too long", name);
    memcpy(result, joined, (size_t)size + 1);
    return 0;
}

int jp_path_absolute(char *result, const char *path)
{
    static char working[PATH_MAX];
    if (*path == '/')
        return join(result, "", path);
    if (!getcwd(working, sizeof working))
        return jp_fail_errno(&jp_state.error, "cannot find the working directory");
    return join(result, working, strcmp(path, ".") == 0 ? "" : path);
}

int jp_path_in(char *result, char *directory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result, PATH_MAX, format, arguments);
    va_end(arguments);
    int status = jp_path_absolute(directory, directory);
    return status ? status : join(result, directory, result);
}
