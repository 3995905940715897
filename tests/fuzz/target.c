#include "fuzz/target.h"

#include "base/file.h"
#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

#define WORD(bytes)              \
    {                            \
        bytes, sizeof(bytes) - 1 \
    }

const struct jp_span fuzz_words[] = {
    WORD(FUZZ_SEPARATOR),
    WORD("\0"),
    WORD("\n"),
    WORD("\x1b"),
    WORD("\xff\xff\xff\x7f"),
    WORD("\xff\xff\xff\xff"),
    WORD("\0\0\0\0\0\0\0\0"),
    WORD("\0\0\0\0\0\0\0\x80"),
    WORD("\xf0\xff\xff\xff\xff\xff\xff\xff"),
    WORD("\xff\xff\xff\xff\xff\xff\xff\xff"),
    WORD("\xff\xff\xff\xff\x07"),
    WORD("\xff\xff\xff\xff\x0f"),
    WORD("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"),
    WORD("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
    WORD("ffffffffffffffff"),
    WORD("18446744073709551615"),
    {0},
};

static bool is_confined;

/* The linker's --wrap sends the project's own calls to these. */
int __real_openat64(int folder, const char *path, int flags, mode_t mode);
int __wrap_openat64(int folder, const char *path, int flags, mode_t mode);
int __wrap_open64(const char *path, int flags, mode_t mode);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

/* Inputs are small, so no array or buffer has a reason to be large. */
void *__wrap_realloc(void *old, size_t size)
{
    fuzz_check(!is_confined || size <= 64 * JP_MIB);
    return __real_realloc(old, size);
}

/* One that the run itself has opened and unlinked. */
static bool is_scratch_file(const char *path)
{
    struct jp_span rest = jp_span_of(path);
    uint64_t fd;
    return jp_take_prefix(&rest, "/proc/self/fd/") && jp_take_decimal(&rest, &fd) && !rest.size &&
           fd > STDERR_FILENO;
}

static bool is_in_working_folder(const char *path)
{
    char folder[256];
    size_t size = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    bool is_inside = size && strncmp(path, folder, size) == 0 && path[size] == '/';
    return !strstr(path, "..") && (*path != '/' || is_inside || is_scratch_file(path));
}

int __wrap_openat64(int folder, const char *path, int flags, mode_t mode)
{
    if (!is_confined || is_in_working_folder(path))
        return __real_openat64(folder, path, flags, mode);
    errno = ENOENT;
    return -1;
}

int __wrap_open64(const char *path, int flags, mode_t mode)
{
    return __wrap_openat64(AT_FDCWD, path, flags, mode);
}

/* Descriptors are handed out from the lowest, so a leak changes these. */
static uint32_t open_descriptors(void)
{
    uint32_t open = 0;
    for (int fd = 3; fd < 16; fd++)
        open |= (uint32_t)(fcntl(fd, F_GETFD) >= 0) << fd;
    return open;
}

bool fuzz_run(const struct fuzz_target *target, struct jp_span input)
{
    uint32_t before = open_descriptors();
    is_confined = true;
    bool accepted = target->run(input);
    is_confined = false;
    fuzz_check(open_descriptors() == before);
    return accepted;
}

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

struct jp_buffer *fuzz_new_seed(struct fuzz_seeds *seeds)
{
    JP_PUSH(&seeds->list, (struct jp_buffer){0});
    return &JP_LAST(&seeds->list);
}

void fuzz_seed_file(struct fuzz_seeds *seeds, const char *path)
{
    jp_put_span(fuzz_new_seed(seeds), test_read_file(path));
}

void fuzz_seeds_free(struct fuzz_seeds *seeds)
{
    JP_EACH (seed, &seeds->list)
        jp_buffer_free(seed);
    JP_ARRAY_FREE(&seeds->list);
}

void fuzz_write(const char *path, struct jp_span contents)
{
    unlink(path);
    test_write_file(path, contents);
}

void fuzz_put_piece(struct jp_buffer *seed, struct jp_span piece)
{
    jp_put_span(seed, piece);
    jp_put_text(seed, FUZZ_SEPARATOR);
}

struct jp_span fuzz_take_piece(struct jp_span *rest)
{
    struct jp_span separator = jp_span_of(FUZZ_SEPARATOR);
    const char *end =
        rest->size ? memmem(rest->data, rest->size, separator.data, separator.size) : NULL;
    struct jp_span piece = jp_span_head(*rest, end ? (size_t)(end - rest->data) : rest->size);
    *rest = jp_span_after(*rest, piece.size + separator.size);
    return piece;
}

bool fuzz_assembled(struct jp_span input, void (*assemble)(struct jp_span, struct jp_buffer *),
                    bool (*run)(struct jp_span))
{
    struct jp_buffer file = {0};
    if (assemble)
        assemble(input, &file);
    bool accepted = run(assemble ? jp_buffer_span(&file) : input);
    jp_buffer_free(&file);
    return accepted;
}

static struct jp_buffer printed;

FILE *fuzz_open_text(void)
{
    FILE *text = open_memstream(&printed.data, &printed.size);
    jp_must(text);
    return text;
}

/* It runs over every byte of output, so tracing its comparisons would take most of the time. */
#ifdef __clang__
__attribute__((no_sanitize("coverage")))
#endif
void fuzz_close_text(FILE *text)
{
    fclose(text);
    for (size_t i = 0; i < printed.size; i++) {
        unsigned char byte = (unsigned char)printed.data[i];
        fuzz_check(byte >= ' ' || byte == '\n' || byte == '\r');
    }
    jp_buffer_free(&printed);
}
