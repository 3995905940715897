#include "recorder/launch.h"

#include "base/file.h"
#include "base/must.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The environment arrives last, since the choice of engine adds to it: each entry with its NUL, and
 * then one more. If the recorder dies first, the command never runs. */
static _Noreturn void run_child(int channel, char *const *command, const sigset_t *mask)
{
    struct jp_buffer message = {0};
    if (jp_read_fd(channel, "", SIZE_MAX / 4, &message, NULL) != 0 || message.size < 2 ||
        memcmp(message.data + message.size - 2, "\0", 2) != 0)
        _exit(1);
    JP_ARRAY(char *) variables = {0};
    for (char *entry = message.data; *entry; entry += strlen(entry) + 1)
        JP_PUSH(&variables, entry);
    JP_PUSH(&variables, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(command[0], command, variables.items);
    int cause = errno;
    jp_write_all(channel, (struct jp_span){(const char *)&cause, sizeof cause});
    _exit(1);
}

int jp_launch_prepare(struct jp_launch *launch, char *const *command, const sigset_t *mask,
                      struct jp_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return jp_fail_errno(error, "cannot start %s", command[0]);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(ends[1], command, mask);
    }
    jp_close(&ends[1]);
    if (pid < 0) {
        jp_close(&ends[0]);
        return jp_fail_errno(error, "cannot start %s", command[0]);
    }
    *launch = (struct jp_launch){command[0], pid, ends[0]};
    return 0;
}

int jp_launch_start(struct jp_launch *launch, const struct jp_environment *environment,
                    struct jp_error *error)
{
    struct jp_buffer message = {0};
    for (char *const *entry = environment->entries.items; *entry; entry++)
        jp_put_bytes(&message, *entry, **entry ? strlen(*entry) + 1 : 0);
    jp_put_fixed(&message, 0, 1);
    jp_must(!message.failed);
    int cause = jp_write_all(launch->channel, jp_buffer_span(&message)) ? 0 : errno;
    jp_buffer_free(&message);
    shutdown(launch->channel, SHUT_WR);
    /* The exec closes the other end, and so gives the end of the file. */
    if (cause == 0 && read(launch->channel, &cause, sizeof cause) == 0) {
        jp_close(&launch->channel);
        return 0;
    }
    jp_launch_cancel(launch);
    bool is_missing = cause == ENOENT && !strchr(launch->program, '/');
    bool lacks_interpreter = cause == ENOENT && !is_missing && access(launch->program, F_OK) == 0;
    errno = cause;
    if (is_missing || lacks_interpreter)
        return jp_fail(error, JITPROF_ENOENT, "cannot run %s: %s", launch->program,
                       is_missing ? "command not found" : "its interpreter or loader is missing");
    return jp_fail_errno(error, "cannot run %s", launch->program);
}

void jp_launch_cancel(struct jp_launch *launch)
{
    jp_close(&launch->channel);
    waitpid(launch->pid, NULL, 0);
    launch->pid = 0;
}
