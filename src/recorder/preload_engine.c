#include "recorder/preload_engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"
#include "sample/courier.h"
#include "sample/parcel.h"
#include "sample/proc.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define INTERVAL (10 * JP_MILLISECOND)
#define DELAY (40 * JP_MILLISECOND) /* a process sends every 10 ms, when it gets a CPU */
#define RECEIVE_SIZE (256 * JP_KIB)
#define HELD_LIMIT (64 * JP_MIB)
#define UNSAMPLED_LEAST (100 * JP_MILLISECOND)

/* One process. It connects anew after an exec, or when its host has closed the socket. */
struct sender {
    uint32_t pid; /* in our PID namespace */
    int fd;       /* -1 once it has hung up */
    struct jp_buffer parcels;
    size_t delivered;
    struct jp_tids threads;
    uint64_t time; /* of its last event */
};

struct preload_engine {
    struct jp_engine engine;
    struct jp_engine_options options;
    char *refusal;
    int listener;
    JP_ARRAY(struct sender) senders; /* in the order in which they connected */
    bool has_had_sender;
    uint64_t earlier_time; /* of the children that ended before the command began */
    uint64_t sampled_time;
};

static struct preload_engine *self_of(struct jp_engine *engine)
{
    return JP_CONTAINER(engine, struct preload_engine, engine);
}

static void describe(struct jp_engine *engine, struct jp_sink *sink)
{
    jp_emit_counters(sink, &self_of(engine)->options, JP_COUNTER_SEES_KERNEL);
    jp_emit_note(sink, "Sampled by signals, through a preloaded library, because %s.",
                 self_of(engine)->refusal);
}

static bool watch(const struct preload_engine *self, int fd)
{
    return epoll_ctl(self->engine.fd, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static void accept_senders(struct preload_engine *self)
{
    for (int fd; (fd = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct ucred peer = {0};
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        watch(self, fd);
        JP_PUSH(&self->senders, (struct sender){.pid = (uint32_t)peer.pid, .fd = fd});
        self->has_had_sender = true;
    }
}

static void receive(struct sender *sender)
{
    jp_parcels_drop(&sender->parcels, sender->delivered);
    sender->delivered = 0;
    while (sender->fd >= 0 && sender->parcels.size < HELD_LIMIT) {
        char *room = jp_buffer_room(&sender->parcels, RECEIVE_SIZE);
        jp_must(room);
        ssize_t size = read(sender->fd, room, RECEIVE_SIZE);
        if (size < 0 && errno == EAGAIN)
            return;
        if (size > 0)
            sender->parcels.size += (size_t)size;
        else if (size == 0 || errno != EINTR)
            jp_close(&sender->fd);
    }
}

static struct jp_span undelivered(const struct sender *sender)
{
    return jp_span_after(jp_buffer_span(&sender->parcels), sender->delivered);
}

/* A process in a PID namespace knows itself, and its parent, by other numbers than we do. */
static void translate(const struct sender *sender, struct jp_event *event)
{
    if (event->pid == 0 || event->pid == sender->pid)
        return;
    if (event->type == JP_EVENT_FORK) {
        struct jp_buffer text = {0};
        struct jp_span field = jp_proc_field(jp_proc_read(sender->pid, "status", &text), "PPid:");
        uint64_t parent = 0;
        jp_take_decimal(&field, &parent);
        event->task.parent_pid = event->task.parent_tid = (uint32_t)parent;
        jp_buffer_free(&text);
    }
    event->tid = event->tid == event->pid ? sender->pid : event->tid;
    event->pid = sender->pid;
}

static void track_threads(struct sender *sender, const struct jp_event *event)
{
    if (event->type != JP_EVENT_THREAD && event->type != JP_EVENT_EXIT)
        return;
    for (size_t i = sender->threads.list.count; i-- > 0;)
        if (sender->threads.list.items[i] == event->tid)
            sender->threads.list.items[i] =
                sender->threads.list.items[--sender->threads.list.count];
    if (event->type == JP_EVENT_THREAD)
        JP_PUSH(&sender->threads.list, event->tid);
}

/* Delivers the oldest event of all, unless it is later than `until`. */
static bool deliver_next(struct preload_engine *self, uint64_t until, struct jp_sink *sink)
{
    struct sender *first = NULL;
    struct jp_parcel parcel;
    JP_EACH (sender, &self->senders) {
        if (jp_parcel_open(undelivered(sender), &parcel) &&
            (first ? parcel.event.time < until : parcel.event.time <= until)) {
            first = sender;
            until = parcel.event.time;
        }
    }
    if (!first)
        return false;
    jp_parcel_open(undelivered(first), &parcel);
    first->delivered += jp_parcel_size(undelivered(first));
    first->time = JP_MAX(first->time, parcel.event.time);
    translate(first, &parcel.event);
    track_threads(first, &parcel.event);
    if (parcel.event.type == JP_EVENT_SAMPLE)
        self->sampled_time +=
            (1 + (uint64_t)parcel.event.sample.missed) * self->options.counters->period;
    jp_emit(sink, &parcel.event);
    return true;
}

static bool is_running(uint32_t pid)
{
    struct jp_buffer text = {0};
    struct jp_span state = jp_proc_field(jp_proc_read(pid, "status", &text), "State:");
    bool running = state.size && !jp_span_starts(state, "Z");
    jp_buffer_free(&text);
    return running;
}

/* Whether there is nothing more to hear from it. Its threads then end, or pass to its successor. */
static bool retire(struct preload_engine *self, struct sender *sender, uint64_t until,
                   struct jp_sink *sink)
{
    struct jp_parcel parcel;
    if (sender->fd >= 0 || jp_parcel_open(undelivered(sender), &parcel))
        return false;
    for (struct sender *later = sender + 1; later <= &JP_LAST(&self->senders); later++) {
        if (later->pid != sender->pid)
            continue;
        JP_EACH (tid, &sender->threads.list)
            track_threads(later, &(struct jp_event){JP_EVENT_THREAD, .tid = *tid});
        return true;
    }
    if (is_running(sender->pid))
        return false;
    JP_EACH (tid, &sender->threads.list)
        jp_emit(sink, &(struct jp_event){JP_EVENT_EXIT, sender->pid, *tid,
                                         .time = JP_MAX(until, sender->time)});
    return true;
}

static void free_sender(struct sender *sender)
{
    jp_close(&sender->fd);
    jp_buffer_free(&sender->parcels);
    JP_ARRAY_FREE(&sender->threads.list);
}

static void drain(struct jp_engine *engine, uint64_t until, struct jp_sink *sink)
{
    struct preload_engine *self = self_of(engine);
    accept_senders(self);
    JP_EACH (sender, &self->senders)
        receive(sender);
    while (deliver_next(self, until, sink))
        continue;
    size_t kept = 0;
    JP_EACH (sender, &self->senders) {
        if (retire(self, sender, until, sink))
            free_sender(sender);
        else
            self->senders.items[kept++] = *sender;
    }
    self->senders.count = kept;
}

/* The CPU time of our children that have ended, with that of those that they waited for. */
static uint64_t time_of_children(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * JP_SECOND +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * JP_MICROSECOND;
}

static void stop(struct jp_engine *engine, struct jp_sink *sink)
{
    struct preload_engine *self = self_of(engine);
    drain(engine, jp_now(), sink);
    uint64_t used = time_of_children() - self->earlier_time;
    uint64_t unsampled = used - JP_MIN(used, self->sampled_time);
    if (!self->has_had_sender)
        jp_emit_note(sink, "Nothing was sampled, because the command did not load the preloaded "
                           "library. Static and setuid programs cannot.");
    else if (unsampled > JP_MAX(UNSAMPLED_LEAST, used / 4))
        jp_emit_note(sink,
                     "%.2f s of the command's %.2f s of CPU time is in no sample. Signals miss a "
                     "program that is static, setuid, very brief, or started without LD_PRELOAD.",
                     jp_seconds(unsampled), jp_seconds(used));
}

static void close_engine(struct jp_engine *engine)
{
    struct preload_engine *self = self_of(engine);
    JP_EACH (sender, &self->senders)
        free_sender(sender);
    free(self->senders.items);
    free(self->refusal);
    jp_close(&self->listener);
    jp_close(&engine->fd);
    free(self);
}

int jp_preload_engine_open(struct jp_engine **engine, const struct jp_engine_options *options,
                           const char *folder, const char *refusal, struct jp_error *error)
{
    static const struct jp_engine_ops ops = {describe, drain, stop, .close = close_engine};
    struct preload_engine *self = jp_alloc(1, sizeof *self);
    *self = (struct preload_engine){{&ops, "signal", INTERVAL, DELAY, epoll_create1(EPOLL_CLOEXEC)},
                                    *options,
                                    jp_copy(jp_span_of(refusal)),
                                    .listener = jp_courier_socket(folder, true),
                                    .earlier_time = time_of_children()};
    if (self->listener >= 0 && watch(self, self->listener)) {
        *engine = &self->engine;
        return 0;
    }
    int status = jp_fail_errno(error, "cannot make a socket in %s", folder);
    close_engine(&self->engine);
    return status;
}
