#include "recorder/witness.h"

#include "base/clock.h"
#include "base/file.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* `timeout` and systemd signal us first, and the rest just after. */
#define PATIENCE (30 * JP_MILLISECOND)

/* Otherwise pkill would signal it along with us, and the command would never hear. */
static void take_another_name(void)
{
    static const char name[] = "signal-witness";
    prctl(PR_SET_NAME, name);
    struct jp_buffer words = {0};
    if (jp_read_file("/proc/self/cmdline", SIZE_MAX / 4, &words, NULL) == 0 &&
        words.size >= sizeof name)
        memcpy(memset(program_invocation_name, 0, words.size), name, sizeof name);
}

static _Noreturn void bear_witness(int channel)
{
    take_another_name();
    /* All that matter were opened before the recorder raised its limit. */
    for (int fd = 0; fd < 1024; fd++)
        if (fd != channel)
            close(fd);
    for (int number; read(channel, &number, sizeof number) == sizeof number;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        struct timespec patience = jp_timespec(PATIENCE);
        bool has_seen = sigtimedwait(&wanted, NULL, &patience) == number;
        send(channel, &has_seen, sizeof has_seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

void jp_witness_start(struct jp_witness *witness)
{
    int ends[2];
    *witness = (struct jp_witness){0, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *witness = (struct jp_witness){fork(), ends[0]};
    if (witness->pid == 0)
        bear_witness(ends[1]);
    close(ends[1]);
}

bool jp_witness_saw(const struct jp_witness *witness, int number)
{
    bool has_seen = false;
    return send(witness->channel, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           read(witness->channel, &has_seen, sizeof has_seen) == sizeof has_seen && has_seen;
}

void jp_witness_end(struct jp_witness *witness)
{
    if (witness->pid <= 0)
        return;
    jp_close(&witness->channel);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
}
