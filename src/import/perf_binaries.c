#include "import/perf_binaries.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/must.h"
#include "events/processes.h"

#include <fcntl.h>
#include <sys/utsname.h>

#define VDSO "[vdso]"

/* Old versions of perf fill a short id with zeros. */
static bool is_same_id(struct jp_span recorded, struct jp_span found)
{
    for (size_t i = found.size; i < recorded.size; i++)
        if (recorded.data[i])
            return false;
    /* perf keeps 20 bytes of a longer one. */
    size_t common = JP_MIN(recorded.size, found.size);
    return found.size && jp_span_equal(jp_span_head(recorded, common), jp_span_head(found, common));
}

/* Passes `fd` through if it is an ELF file with that id, and otherwise closes it. */
static int keep_if_same(int fd, struct jp_span build_id)
{
    char room[JP_BUILD_ID_LIMIT];
    struct jp_span found;
    if (fd >= 0 &&
        !(jp_read_build_id(fd, room, &found) && (!build_id.size || is_same_id(build_id, found))))
        jp_close(&fd);
    return fd;
}

/* Frees `path`. It is looked at first, because opening a device can have effects. */
static int open_file(char *path, struct stat *status)
{
    int fd = stat(path, status) == 0 && S_ISREG(status->st_mode)
                 ? jp_open_regular(AT_FDCWD, path, O_RDONLY, status)
                 : -1;
    free(path);
    return fd;
}

static char *path_in_cache(struct jp_span path, struct jp_span build_id)
{
    const char *home = getenv("HOME");
    struct jp_buffer name = {0};
    jp_put_format(&name, "%s/.debug/.build-id/", home ? home : "");
    for (size_t i = 0; i < build_id.size; i++)
        jp_put_format(&name, "%s%02x", i == 1 ? "/" : "", (uint8_t)build_id.data[i]);
    char *whole =
        jp_format("%s/%s", jp_buffer_text(&name), jp_span_is(path, VDSO) ? "vdso" : "elf");
    jp_buffer_free(&name);
    return whole;
}

/* `required` is the id that the file must show, or empty. */
static int find(const struct jp_perf_binaries *binaries, struct jp_span path,
                struct jp_span build_id, struct jp_span required)
{
    struct stat status;
    struct jp_span name = jp_span_basename(path);
    int fd = keep_if_same(
        jp_span_is(path, VDSO) ? jp_open_vdso() : open_file(jp_copy(path), &status), required);
    if (fd < 0)
        fd = keep_if_same(
            open_file(jp_format("%s/%.*s", binaries->folder, JP_SPAN_ARGS(name)), &status),
            required);
    if (fd < 0 && build_id.size)
        fd = keep_if_same(open_file(path_in_cache(path, build_id), &status), required);
    return fd;
}

/* Such a file has its id in a section only, where jp_read_build_id does not look. */
int jp_perf_binaries_open_injected(const struct jp_perf_binaries *binaries, struct jp_span path)
{
    return find(binaries, path, jp_perf_build_id(binaries->header, path), (struct jp_span){0});
}

static bool was_made_here(const struct jp_perf_header *header)
{
    struct utsname system;
    return uname(&system) == 0 && header->machine == JP_HOST_MACHINE &&
           jp_span_is(jp_strings_get(&header->strings, header->host), system.nodename);
}

/* For a file without a recorded build id: perf notes those at its end, for sampled files only, and
 * never in a pipe. An overlay file system may show another inode for a mapping than for its file.
 */
static int open_unchanged(const struct jp_perf_binaries *binaries, const struct jp_map *map)
{
    const struct jp_perf_header *header = binaries->header;
    if (jp_span_is(map->path, VDSO))
        return was_made_here(header) && map->start > UINT32_MAX ? jp_open_vdso() : -1;
    struct stat status;
    int fd = open_file(jp_copy(map->path), &status);
    if (fd < 0)
        return -1;
    bool may_be_ours = !header->architecture || header->machine == JP_HOST_MACHINE;
    if (status.st_ino == map->inode
            ? !may_be_ours || jp_nanoseconds(status.st_mtim) > binaries->end_time
            : !was_made_here(header) || jp_nanoseconds(status.st_ctim) > binaries->end_time)
        jp_close(&fd);
    return fd;
}

static struct jp_binary *hold(struct jp_perf_binaries *binaries, const struct jp_map *map)
{
    struct jp_binary *binary = jp_alloc(1, sizeof *binary);
    binary->fd = map->build_id.size ? find(binaries, map->path, map->build_id, map->build_id)
                                    : open_unchanged(binaries, map);
    binary->guarded = jp_guard_fd(binary->fd);
    binary->path = jp_copy(map->path);
    if (binary->fd >= 0)
        jp_read_build_id(binary->fd, binary->build_id_bytes, &binary->build_id);
    return binary;
}

void jp_perf_binaries_identify(struct jp_perf_binaries *binaries, struct jp_map *map)
{
    if (jp_is_anonymous(map->path))
        return;
    if (!map->build_id.size)
        map->build_id = jp_perf_build_id(binaries->header, map->path);
    struct jp_binaries *held = &binaries->held;
    uint64_t identity = jp_hash_mix(jp_hash(map->path), jp_hash(map->build_id) + map->inode);
    uint32_t index = jp_intern(&held->by_identity, identity, 0, held->all.count);
    if (index == held->all.count)
        JP_PUSH(&held->all, hold(binaries, map));
    const struct jp_binary *binary = held->all.items[index];
    if (binary->fd >= 0) {
        map->binary = binary;
        map->build_id = binary->build_id;
    }
}
