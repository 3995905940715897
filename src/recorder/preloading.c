#include "recorder/preloading.h"

#include "base/file.h"
#include "base/machine.h"
#include "base/must.h"
#include "sample/courier.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <unistd.h>

#define LIBRARY "libjitprof-preload.so"

/* The file that execvp would run, opened; or -1. */
static int open_program(const char *name, const char *search_path, struct stat *status)
{
    if (strchr(name, '/'))
        return jp_open_regular(AT_FDCWD, name, O_RDONLY, status);
    int fd = -1;
    for (struct jp_span rest = jp_span_of(search_path); fd < 0 && rest.size;) {
        struct jp_span folder = jp_take_until(&rest, ':');
        char *path = jp_format("%.*s%s%s", JP_SPAN_ARGS(folder), folder.size ? "/" : "", name);
        fd = access(path, X_OK) == 0 ? jp_open_regular(AT_FDCWD, path, O_RDONLY, status) : -1;
        free(path);
    }
    return fd;
}

static const char *obstacle_in(Elf *elf, const struct stat *status)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return NULL; /* a script */
    if (header.e_machine != JP_HOST_MACHINE || gelf_getclass(elf) != ELFCLASS64)
        return "is built for another kind of CPU";
    if (((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
        ((status->st_mode & S_ISGID) && status->st_gid != getgid()))
        return "is setuid or setgid";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return NULL;
    return "is statically linked";
}

/* What keeps the program from loading a library, or NULL. */
static const char *obstacle_of(const struct jp_engine_request *request)
{
    struct stat status;
    int fd = open_program(request->command[0], jp_environment_get(request->environment, "PATH"),
                          &status);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *obstacle = obstacle_in(elf, &status);
    elf_end(elf);
    jp_close(&fd);
    return obstacle;
}

static void append(struct jp_environment *environment, const char *variable, const char *item)
{
    const char *old = jp_environment_get(environment, variable);
    char *value = jp_format("%s%s%s", old ? old : "", old && *old ? ":" : "", item);
    jp_environment_set(environment, variable, value);
    free(value);
}

/* LD_PRELOAD cannot quote a space or a colon, so such a path is given through a link. */
static int add_library(const struct jp_engine_request *request, struct jp_error *error)
{
    char *path = jp_helper_library(LIBRARY);
    if (!path)
        return jp_fail(error, JITPROF_ENOENT, "%s is not installed", LIBRARY);
    char *link = strpbrk(path, " :") ? jp_format("%s/%s", request->folder, LIBRARY) : NULL;
    int status = 0;
    if (link && strpbrk(link, " :"))
        status = jp_fail(error, JITPROF_EINVAL,
                         "sampling needs LD_PRELOAD, which cannot hold the space or colon in %s; "
                         "set TMPDIR to a folder without one",
                         link);
    else if (link && symlink(path, link) != 0)
        status = jp_fail_errno(error, "cannot make %s", link);
    append(request->environment, "LD_PRELOAD", link ? link : path);
    free(link);
    free(path);
    return status;
}

int jp_arrange_preloading(const struct jp_engine_request *request,
                          const struct jp_engine_options *options, struct jp_error *error)
{
    if (!request->command)
        return jp_fail(error, JITPROF_ENOTSUP, "only a command that jitprof starts can be sampled");
    if (options->counter_count != 1 || !jp_counts_time(options->counters))
        return jp_fail(error, JITPROF_ENOTSUP, "only time can be sampled");
    const char *obstacle = obstacle_of(request);
    if (obstacle)
        return jp_fail(error, JITPROF_ENOTSUP,
                       "sampling needs a preloaded library, which %s cannot load: it %s (link it "
                       "with libjitprof and set JITPROF=record)",
                       request->command[0], obstacle);
    char *settings = jp_format("%" PRIu64 " %u", options->counters->period, options->stack_size);
    jp_environment_set(request->environment, JP_COURIER_VARIABLE, settings);
    free(settings);
    /* AddressSanitizer otherwise ends a program in which any library comes before its own. */
    append(request->environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return add_library(request, error);
}
