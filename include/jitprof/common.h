/* What every jitprof library shares: the version, status codes and the export mark. */
#ifndef JITPROF_COMMON_H
#define JITPROF_COMMON_H

#define JITPROF_VERSION "0.1.0"

#if defined(__GNUC__)
#define JITPROF_API __attribute__((visibility("default")))
#else
#define JITPROF_API
#endif

/* Calls that can fail return 0 or one of these. */
enum jitprof_status {
    JITPROF_OK = 0,
    JITPROF_EINVAL = -1,  /* a bad argument; nothing was changed */
    JITPROF_ENOMEM = -2,  /* out of memory */
    JITPROF_EIO = -3,     /* a file or system call failed */
    JITPROF_ENOENT = -4,  /* no such file, process, thread or entry */
    JITPROF_EPERM = -5,   /* the system refused */
    JITPROF_ENOTSUP = -6, /* this machine or this version cannot do it */
    JITPROF_ESTATE = -7,  /* not now: already running, or not yet started */
    JITPROF_EFORMAT = -8, /* a file is damaged, or of another kind */
    JITPROF_ENEWER = -9,  /* a file was written by a newer version */
    JITPROF_ELIMIT = -10  /* beyond a documented limit */
};

/* A constant description of any status. */
static inline const char *jitprof_strerror(int status)
{
    static const char *const texts[] = {
        "success",
        "invalid argument",
        "out of memory",
        "input or output failed",
        "not found",
        "permission denied",
        "not supported",
        "not in the right state",
        "damaged or unknown format",
        "written by a newer version",
        "limit exceeded",
    };
    return status <= 0 && status >= JITPROF_ELIMIT ? texts[-status] : "unknown error";
}

/* Receives one line, without a newline, that says why something failed. The libraries never print
 * by themselves. It may be called on any thread, and must not call back into jitprof. */
typedef void jitprof_log_fn(void *context, int status, const char *message);

#endif
