#include "warmstart/lock_file.h"

#include <pthread.h>
#include <unistd.h>

/* Held around opening and closing too, so that a fork finds every descriptor in the list. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct jp_warm_lock_file *open_files;

static void hold_list(void)
{
    pthread_mutex_lock(&mutex);
}

static void release_list(void)
{
    pthread_mutex_unlock(&mutex);
}

static void close_descriptor(struct jp_warm_lock_file *lock)
{
    jp_guarded_fd_close(&lock->file);
    lock->is_open = false;
}

static void close_all_in_child(void)
{
    for (; open_files; open_files = open_files->next)
        close_descriptor(open_files);
    release_list();
}

static void prepare_for_forks(void)
{
    pthread_atfork(hold_list, release_list, close_all_in_child);
}

bool jp_warm_lock_file_open(struct jp_warm_lock_file *lock, const char *path, int flags,
                            struct stat *about)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    hold_list();
    int fd = jp_open_regular(AT_FDCWD, path, O_RDWR | O_NOFOLLOW | flags, about);
    if (fd >= 0) {
        /* Raising grows the kernel's table, which takes milliseconds once there are threads. */
        struct jp_guarded_fd file = {fd <= STDERR_FILENO ? jp_fd_raise(fd) : fd, about->st_dev,
                                     about->st_ino};
        *lock = (struct jp_warm_lock_file){true, file, open_files};
        open_files = lock;
    }
    release_list();
    return fd >= 0;
}

void jp_warm_lock_file_close(struct jp_warm_lock_file *lock)
{
    if (!lock->is_open)
        return;
    hold_list();
    struct jp_warm_lock_file **link = &open_files;
    while (*link != lock)
        link = &(*link)->next;
    *link = lock->next;
    close_descriptor(lock);
    release_list();
}

bool jp_warm_lock_byte(const struct jp_warm_lock_file *lock, uint64_t offset, short type)
{
    struct flock range = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
    return fcntl(lock->file.fd, F_OFD_SETLK, &range) == 0;
}
