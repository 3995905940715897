#include "sample/courier.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

int jp_courier_socket(const char *folder, bool listens)
{
    /* By way of a descriptor, because a socket's path may not be as long as a folder's. */
    int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/thread-self/fd/%d/samples", place);
    const struct sockaddr *name = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
    if (fd >= 0 && (listens ? bind(fd, name, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0
                            : connect(fd, name, sizeof address) != 0))
        jp_close(&fd);
    /* The folder decides who may connect: the command may change its user. */
    if (fd >= 0 && listens)
        chmod(address.sun_path, 0666);
    jp_close(&place);
    return jp_fd_raise(fd);
}
