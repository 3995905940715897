#include "announce/neighbours.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* When the library was loaded, on the clock that stamps files. */
static uint64_t birth;

__attribute__((constructor(101))) void jp_neighbours_note_birth(void)
{
    birth = jp_clock(CLOCK_REALTIME_COARSE);
}

/* Copies share no memory, but they do share this folder, which no other user can open. */
DIR *jp_neighbours_lock(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    uint64_t deadline = jp_now() + 2 * JP_SECOND;
    while (descriptors && flock(dirfd(descriptors), LOCK_EX | LOCK_NB) != 0 &&
           errno == EWOULDBLOCK && jp_now() < deadline)
        usleep(50);
    return descriptors;
}

void jp_neighbours_unlock(DIR *descriptors)
{
    if (!descriptors)
        return;
    /* Closing is not enough: a child that was forked meanwhile shares the lock. */
    flock(dirfd(descriptors), LOCK_UN);
    closedir(descriptors);
}

bool jp_neighbours_hold(DIR *descriptors, const struct jp_guarded_fd *file)
{
    if (!descriptors)
        return false;
    rewinddir(descriptors);
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        struct jp_span name = jp_span_of(entry->d_name);
        struct stat status;
        uint64_t fd;
        if (jp_take_decimal(&name, &fd) && (int)fd != file->fd &&
            fstatat(dirfd(descriptors), entry->d_name, &status, 0) == 0 &&
            status.st_ino == file->inode && status.st_dev == file->device &&
            (fcntl((int)fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return true;
    }
    return false;
}

/* On the clock that stamps files; UINT64_MAX if unknown. It is rounded down to a tick. */
static uint64_t process_start(void)
{
    struct jp_buffer text = {0};
    uint64_t start = UINT64_MAX, ticks;
    const char *after_name = jp_read_file("/proc/self/stat", 4 * JP_KIB, &text, NULL) == 0
                                 ? strrchr(jp_buffer_text(&text), ')')
                                 : NULL;
    struct jp_span rest = jp_span_of(after_name), field = {0};
    for (int number = 2; number <= 22; number++)
        field = jp_take_word(&rest);
    if (jp_take_decimal(&field, &ticks))
        start = jp_clock(CLOCK_REALTIME_COARSE) - jp_clock(CLOCK_BOOTTIME) +
                ticks * (JP_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    jp_buffer_free(&text);
    return start;
}

static bool is_mapped(uint64_t address)
{
    unsigned char resident;
    uint64_t page = address & ~((uint64_t)sysconf(_SC_PAGESIZE) - 1);
    return mincore((void *)page, 1, &resident) == 0;
}

bool jp_neighbours_wrote(const struct stat *file, uint64_t address)
{
    /* Between the start of the process and ours there may have been an exec, or just a dlopen. */
    uint64_t changed = jp_nanoseconds(file->st_mtim);
    return changed >= birth || (changed >= process_start() && (!address || is_mapped(address)));
}
