#include "announce/recording.h"

#include "announce/paths.h"
#include "events/handover.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* The file grows by this much at a time. Larger steps are hardly cheaper, and pause for longer. */
#define STEP (256 * JP_KIB)
/* One mapping serves several steps, and so reaches past the end of the file. */
#define WINDOW (2 * JP_MIB)

static struct jp_recording *recording_of(struct jp_output *output)
{
    return JP_CONTAINER(output, struct jp_recording, output);
}

/* Real zeros, so that a full disk shows here and not as SIGBUS later. Returns how far it got. */
static uint64_t fill(int fd, uint64_t from, uint64_t to)
{
    static char zeros[STEP];
    /* Where the file system can, this spares the write and the faults some work for each page. */
    if (from < to)
        (void)!fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)from, (off_t)(to - from));
    while (from < to) {
        ssize_t written = pwrite(fd, zeros, JP_MIN(to - from, sizeof zeros), (off_t)from);
        if (written < 0 && errno != EINTR)
            break;
        from += written < 0 ? 0 : (uint64_t)written;
    }
    return from;
}

static void unmap_window(struct jp_recording *recording)
{
    if (recording->window)
        munmap(recording->window, recording->window_end - recording->window_start);
    recording->window = NULL;
    recording->window_end = 0;
}

static uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static uint64_t page_start(uint64_t offset)
{
    return offset & ~((uint64_t)sysconf(_SC_PAGESIZE) - 1);
}

static bool move_window(struct jp_recording *recording, uint64_t end)
{
    uint64_t start = page_start(recording->end);
    char *window = mmap(NULL, end - start, PROT_READ | PROT_WRITE, MAP_SHARED, recording->file.fd,
                        (off_t)start);
    if (window == MAP_FAILED)
        return false;
    unmap_window(recording);
    recording->window = window;
    recording->window_start = start;
    recording->window_end = end;
    return true;
}

/* Makes room for `size` more bytes. False with errno set. */
static bool grow(struct jp_recording *recording, size_t size)
{
    uint64_t needed = recording->end + size, limit = jp_file_size_limit();
    if (!jp_descriptor_check(&recording->file))
        return false;
    errno = EFBIG;
    uint64_t end =
        fill(recording->file.fd, recording->file_size, JP_MIN(round_up(needed, STEP), limit));
    if (end < needed ||
        (end > recording->window_end && !move_window(recording, round_up(end, WINDOW))))
        return false;
#ifdef MADV_POPULATE_WRITE
    /* One call in place of a fault per page. Kernels before 5.14 refuse it, and do fault. */
    uint64_t fresh = page_start(recording->file_size);
    madvise(recording->window + (fresh - recording->window_start), end - fresh,
            MADV_POPULATE_WRITE);
#endif
    recording->file_size = end;
    return true;
}

static int accept_event(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)serial;
    struct jp_recording *recording = recording_of(output);
    size_t bound = jp_encoder_prepare(&recording->encoder, event);
    if (JP_UNLIKELY(!bound))
        return jp_fail(&jp_state.error, JITPROF_ENOMEM, "cannot write %s: out of memory",
                       recording->path);
    if (JP_UNLIKELY(recording->end + bound > recording->file_size)) {
        int cancel = jp_forbid_cancel();
        int status = grow(recording, bound) ? 0 : jp_fail_to_write(recording->path);
        jp_restore_cancel(cancel);
        if (status)
            return status;
    }
    char *room = recording->window + (recording->end - recording->window_start);
    recording->end += (uint64_t)(jp_encoder_write(&recording->encoder, event, room) - room);
    __atomic_store_n(&recording->header->end, recording->end, __ATOMIC_RELEASE);
    return 0;
}

static void disown(struct jp_output *output)
{
    struct jp_recording *recording = recording_of(output);
    unmap_window(recording);
    if (recording->header)
        munmap(recording->header, sizeof *recording->header);
    recording->header = NULL;
    jp_guarded_fd_close(&recording->file);
    jp_encoder_free(&recording->encoder);
}

static void stop(struct jp_output *output)
{
    struct jp_recording *recording = recording_of(output);
    /* If this fails, the header still says where the records end. */
    if (jp_descriptor_check(&recording->file))
        (void)!ftruncate(recording->file.fd, (off_t)recording->end);
    disown(output);
}

static bool create(struct jp_recording *recording)
{
    struct stat status;
    return jp_descriptor_open(&recording->file, recording->path, O_RDWR | O_CREAT | O_EXCL,
                              &status);
}

/* Takes the first free name, so that no recording is ever overwritten. */
static int create_default(struct jp_recording *recording)
{
    bool own = recording == &jp_own_recording;
    char *directory = own ? jp_state.directory : jp_state.recorder_directory;
    for (unsigned number = 1;; number++) {
        int status = own && number == 1
                         ? jp_path_in(recording->path, directory, "profile-%u" JP_RECORDING_SUFFIX,
                                      jp_state.pid)
                         : jp_path_in(recording->path, directory, "%s%u-%u" JP_RECORDING_SUFFIX,
                                      own ? "profile-" : "", jp_state.pid, number);
        if (status || create(recording))
            return status;
        if (errno != EEXIST)
            return jp_fail_errno(&jp_state.error, "cannot create %s", recording->path);
    }
}

/* An older file is unlinked and not truncated, since some process may still have it mapped. */
static int create_chosen(struct jp_recording *recording)
{
    struct stat old;
    int status = jp_path_absolute(recording->path, recording->chosen_path);
    if (status)
        return status;
    if (lstat(recording->path, &old) == 0 && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode))
        return jp_fail(&jp_state.error, JITPROF_EINVAL, "%s is not a regular file",
                       recording->path);
    if ((unlink(recording->path) != 0 && errno != ENOENT) || !create(recording))
        return jp_fail_errno(&jp_state.error, "cannot create %s", recording->path);
    return 0;
}

static bool write_header(struct jp_recording *recording)
{
    struct jp_recording_header header = jp_recording_header(0);
    recording->end = recording->file_size = header.end = sizeof header;
    errno = EFBIG;
    if (jp_file_size_limit() < sizeof header ||
        pwrite(recording->file.fd, &header, sizeof header, 0) != sizeof header)
        return false;
    void *mapped =
        mmap(NULL, sizeof header, PROT_READ | PROT_WRITE, MAP_SHARED, recording->file.fd, 0);
    recording->header = mapped == MAP_FAILED ? NULL : mapped;
    return recording->header;
}

static int start(struct jp_output *output)
{
    struct jp_recording *recording = recording_of(output);
    output->path = recording->path;
    recording->failure.status = 0;
    int status = recording->chosen_path ? create_chosen(recording) : create_default(recording);
    if (status == 0 && !write_header(recording)) {
        status = jp_fail_to_write(recording->path);
        unlink(recording->path);
        disown(output);
    }
    return status;
}

#define RECORDING_OUTPUT                                                             \
    {                                                                                \
        .types = JP_ALL_TYPES, .start = start, .accept = accept_event, .stop = stop, \
        .disown = disown                                                             \
    }

struct jp_recording jp_own_recording = {.output = RECORDING_OUTPUT};
struct jp_recording jp_handover = {.output = RECORDING_OUTPUT};
