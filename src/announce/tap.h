/* How the in-process sampler shares the process's recording, and learns what is announced. There
 * is one tap. A forked child starts without it. All calls are thread-safe. */
#ifndef JP_ANNOUNCE_TAP_H
#define JP_ANNOUNCE_TAP_H

#include "base/error.h"
#include "events/event.h"

/* Keeps the recording on until jp_tap_close, with or without a handle. With a `path`, it moves to
 * that file, which is replaced; with NULL it stays in its file, or gets a new one of the default
 * name. A new file receives what is live. JITPROF_ESTATE if the tap is open already.
 *
 * `listener` receives the CODE, MOVE, REMOVE, FRAMES and LANDMARK events that describe the present,
 * and then each new one, without code bytes. It is called under the library's lock: it must not
 * call these functions, nor wait for a thread that does. */
int jp_tap_open(const char *path, struct jp_sink *listener, struct jp_error *error);

/* Once it has returned, the event is in the file. JITPROF_EIO if the recording has failed. */
int jp_tap_append(const struct jp_event *event);

/* As jitprof_output_path, for the recording. */
int jp_tap_path(char *path, size_t size);

/* Tells the log callback of an open handle, unless the failure is the recording's, which it knows.
 */
void jp_tap_log(const struct jp_error *error);

/* The listener is not called after this. Fails, with the cause, if the recording did meanwhile. */
int jp_tap_close(struct jp_error *error);

/* What JITPROF_RECORD does beyond opening the recording. `start` follows that, and `stop` precedes
 * its end, also at exit. They alternate, run without the library's lock, and may use the tap.
 * Neither is called under `jitprof record`, which samples from outside. In a forked child, `start`
 * comes again once the child opens a recording of its own. */
struct jp_sampling {
    int (*start)(struct jp_error *error);
    void (*stop)(void);
};

#endif
