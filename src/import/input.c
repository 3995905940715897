#include "import/input.h"

#include "base/file.h"
#include "import/jitdump_records.h"
#include "import/perfmap.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const struct jp_input_format *const formats[] = {&jp_recording_format, &jp_perf_data_format,
                                                        &jp_reprof_format};

const struct jp_input_format *jp_input_format_of(struct jp_span head)
{
    for (size_t i = 0; i < JP_LENGTH(formats); i++)
        if (formats[i]->recognises(head))
            return formats[i];
    return NULL;
}

const char *jp_packaging_of(struct jp_span head)
{
    static const char *const known[][2] = {
        {"\x1f\x8b", "is compressed; pipe it through `gzip -dc`"},
        {"\xfd"
         "7zXZ",
         "is compressed; pipe it through `xz -dc`"},
        {"\x28\xb5\x2f\xfd", "is compressed; pipe it through `zstd -dc`"},
        {"\xff\xfe", "is in UTF-16; pipe it through `iconv -f UTF-16 -t UTF-8`"},
        {"\xfe\xff", "is in UTF-16; pipe it through `iconv -f UTF-16 -t UTF-8`"},
    };
    for (size_t i = 0; i < JP_LENGTH(known); i++)
        if (jp_span_starts(head, known[i][0]))
            return known[i][1];
    return NULL;
}

static int refuse(const char *path, struct jp_span head, struct jp_error *error)
{
    const char *packaging = jp_packaging_of(head);
    if (packaging)
        return jp_fail(error, JITPROF_EFORMAT, "%s %s", path, packaging);
    if (jp_is_jitdump(head) || jp_is_perfmap(head))
        return jp_fail(error, JITPROF_EFORMAT,
                       "%s is a %s, which has no samples; name the perf.data file instead", path,
                       jp_is_jitdump(head) ? "jitdump" : "perf map");
    return jp_fail(error, JITPROF_EFORMAT,
                   "%s is %snot a jitprof recording, a perf.data file or a reicast profile", path,
                   head.size ? "" : "empty, and so ");
}

/* Reads up to `size` bytes of a pipe; fewer only at its end. -1 with errno on failure. */
static ssize_t read_piped(int fd, char *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t got = 1; got && done < size; done += (size_t)JP_MAX(got, 0))
        if ((got = read(fd, bytes + done, size - done)) < 0 && errno != EINTR)
            return -1;
    return (ssize_t)done;
}

static void outlast_interrupt(int number)
{
    (void)number;
}

/* Copies the head, and the rest too if it is in any format that we know. */
static int copy_pipe(int from, int to, const char *path, struct jp_error *error)
{
    char bytes[16 * JP_INPUT_HEAD_SIZE];
    ssize_t size = read_piped(from, bytes, JP_INPUT_HEAD_SIZE);
    struct jp_span head = {bytes, (size_t)JP_MAX(size, 0)};
    bool is_known = jp_input_format_of(head) || jp_is_jitdump(head) || jp_is_perfmap(head);
    for (; size > 0; size = is_known ? read_piped(from, bytes, sizeof bytes) : 0)
        if (!jp_write_all(to, (struct jp_span){bytes, (size_t)size}))
            return jp_fail_errno(error, "cannot keep a copy of %s in %s", path,
                                 jp_temporary_folder());
    return size < 0 ? jp_fail_errno(error, "cannot read %s", path) : 0;
}

/* Replaces `*fd` with a scratch file that holds what came from it. */
static int spool(int *fd, const char *path, struct jp_error *error)
{
    if (isatty(*fd))
        return jp_fail(error, JITPROF_EINVAL, "%s is a terminal, not a file or pipe", path);
    int copy = jp_open_scratch();
    if (copy < 0)
        return jp_fail_errno(error, "cannot make a file in %s", jp_temporary_folder());
    /* The first Ctrl-C is meant for the writer, which then ends its output. */
    struct sigaction once = {.sa_handler = outlast_interrupt, .sa_flags = (int)SA_RESETHAND},
                     before;
    sigaction(SIGINT, &once, &before);
    int status = copy_pipe(*fd, copy, path, error);
    sigaction(SIGINT, &before, NULL);
    jp_close(fd);
    *fd = copy;
    return status;
}

/* perf may make a folder, in which the file "data" comes first. */
static int enter_folder(int *fd, const char *path, struct jp_error *error)
{
    struct stat status;
    int inner = jp_open_regular(*fd, "data", O_RDONLY, &status);
    jp_close(fd);
    *fd = inner;
    return inner < 0
               ? jp_fail(error, JITPROF_EFORMAT, "%s is a folder, and not one of perf's", path)
               : 0;
}

int jp_input_reach(struct jp_input *input, const char *path, struct jp_error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    *input = (struct jp_input){.path = is_standard ? "standard input" : path,
                               .fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    struct stat status;
    int result = 0;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        result = jp_fail_errno(error, "cannot open %s", input->path);
    else if (S_ISDIR(status.st_mode))
        result = enter_folder(&input->fd, input->path, error);
    else if ((input->is_piped = !S_ISREG(status.st_mode)))
        result = spool(&input->fd, input->path, error);
    input->is_piped |= is_standard || strcmp(path, "/dev/stdin") == 0;
    if (result)
        jp_close(&input->fd);
    return result;
}

int jp_input_recognise(struct jp_input *input, struct jp_error *error)
{
    char bytes[JP_INPUT_HEAD_SIZE];
    ssize_t size = jp_read_at(input->fd, bytes, sizeof bytes, 0);
    struct jp_span head = {bytes, (size_t)JP_MAX(size, 0)};
    int status = size < 0 ? jp_fail_errno(error, "cannot read %s", input->path)
                 : (input->format = jp_input_format_of(head)) ? input->format->open(input, error)
                                                              : refuse(input->path, head, error);
    if (status)
        jp_close(&input->fd);
    return status;
}

int jp_input_adopt(struct jp_input *input, int fd, const char *path, struct jp_error *error)
{
    *input = (struct jp_input){.path = path, .fd = fd};
    return jp_input_recognise(input, error);
}

int jp_input_open(struct jp_input *input, const char *path, struct jp_error *error)
{
    int status = jp_input_reach(input, path, error);
    return status ? status : jp_input_recognise(input, error);
}

void jp_input_close(struct jp_input *input)
{
    input->format->close(input);
    jp_close(&input->fd);
}
