#include "recorder/followed.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"
#include "recorder/process.h"

#include <fcntl.h>

#define TAIL_SIZE 256
#define SMALLEST_BUFFER 1024
/* Nanoseconds: a line of 40 bytes takes at least 2 us to compile, format and write. */
#define BYTE_TIME 50
#define LARGEST_PAGE (64 * JP_KIB)
#define RELEASE_STEP (4 * JP_MIB)
/* File times come from a clock that moves only at each scheduler tick. */
#define FILE_TIME_SLACK (20 * JP_MILLISECOND)

/* What a library that hands over to the recorder knows better than the recorder does. */
#define HANDED_OVER                                                                           \
    (JP_CODE_TYPES | JP_TYPE(JP_EVENT_FRAMES) | JP_TYPE(JP_EVENT_LANDMARK) |                  \
     JP_TYPE(JP_EVENT_MARK) | JP_TYPE(JP_EVENT_GUEST_SYMBOL) | JP_TYPE(JP_EVENT_GUEST_FILE) | \
     JP_TYPE(JP_EVENT_NOTE))

static void relay_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_followed *file = JP_CONTAINER(sink, struct jp_followed, relay);
    if (event->type == JP_EVENT_CODE) {
        file->has_code = true;
        file->has_unexpected_name |=
            file->expected_prefix && !jp_span_starts(event->code.name, file->expected_prefix);
    }
    if (file->kind != JP_FOLLOWED_RECORDING || file->author.inner_pid == file->author.pid) {
        jp_emit(file->next, event);
        return;
    }
    struct jp_event translated = *event;
    translated.pid = file->author.pid;
    /* Only these belong to a thread, and the search is slow. */
    bool needs_thread = event->type == JP_EVENT_LANDMARK || event->type == JP_EVENT_MARK;
    if (needs_thread && event->tid != file->inner_tid) {
        file->inner_tid = event->tid;
        file->outer_tid = jp_outer_tid(file->author.pid, event->tid);
    }
    translated.tid = needs_thread ? file->outer_tid : translated.pid;
    jp_emit(file->next, &translated);
}

static struct jp_stream *stream_of(struct jp_followed *file)
{
    return file->kind == JP_FOLLOWED_MAP ? &file->map.stream : &file->dump.stream;
}

static void remember_tail(struct jp_followed *file, uint64_t end)
{
    size_t size = JP_MIN(TAIL_SIZE, end);
    jp_buffer_clear(&file->tail);
    char *room = jp_buffer_room(&file->tail, size);
    jp_must(room);
    file->tail.size = jp_read_at(file->fd, room, size, end - size) == (ssize_t)size ? size : 0;
    file->tail_end = end;
}

/* The size alone would miss a file that was truncated and has grown again. */
static bool was_truncated(const struct jp_followed *file)
{
    char now[TAIL_SIZE];
    ssize_t size = jp_read_at(file->fd, now, file->tail.size, file->tail_end - file->tail.size);
    return (file->tail_end && !file->tail.size) ||
           !jp_span_equal((struct jp_span){now, size < 0 ? 0 : (size_t)size},
                          jp_buffer_span(&file->tail));
}

bool jp_predates(const struct stat *status, uint64_t born)
{
    uint64_t age = jp_now() - born;
    return born &&
           jp_nanoseconds(status->st_mtim) + age + FILE_TIME_SLACK < jp_clock(CLOCK_REALTIME);
}

struct jp_followed *jp_followed_new(enum jp_followed_kind kind, int fd, const char *path,
                                    struct jp_author author, struct jp_sink *next)
{
    struct jp_followed *file = jp_alloc(1, sizeof *file);
    *file = (struct jp_followed){.kind = kind,
                                 .fd = fd,
                                 .path = jp_copy(jp_span_of(path)),
                                 .author = author,
                                 .relay = {relay_event},
                                 .next = next};
    file->map =
        (struct jp_perfmap){.stream = jp_stream_of(fd), .name = file->path, .pid = author.pid};
    file->dump = (struct jp_jitdump){
        .stream = jp_stream_of(fd), .name = file->path, .pid = author.pid, .born = author.born};
    fstat(fd, &file->identity);
    file->is_stale = kind != JP_FOLLOWED_RECORDING && jp_predates(&file->identity, author.born);
    if (file->is_stale) {
        remember_tail(file, (uint64_t)file->identity.st_size);
        stream_of(file)->offset = file->tail_end;
    }
    return file;
}

/* Whether the bytes up to `size` look like a buffer's worth: they end within a line or at a round
 * size, or are many. Many lines are only a burst if this writer has been seen to send few, and if
 * there was time enough to compile them. */
static bool looks_buffered(const struct jp_followed *file, uint64_t size, struct jp_arrival arrival)
{
    char last = '\n';
    jp_read_at(file->fd, &last, 1, size - 1);
    uint64_t bytes = size - JP_MIN(size, file->seen_size);
    bool is_burst = file->has_sent_little && arrival.latest - arrival.earliest >= bytes * BYTE_TIME;
    return file->kind != JP_FOLLOWED_MAP || last != '\n' || size % SMALLEST_BUFFER == 0 ||
           (bytes >= SMALLEST_BUFFER / 2 && !is_burst);
}

/* A writer that flushes each line is as prompt as we are. One that flushes a full buffer may have
 * made those lines at any time since it last did, and ends with a flush of any size. */
static struct jp_arrival time_arrival(struct jp_followed *file, uint64_t size, uint64_t quiet_until)
{
    struct jp_arrival arrival = {JP_MAX(quiet_until, file->read_until), jp_now()};
    bool is_buffered = looks_buffered(file, size, arrival);
    bool may_be_the_rest =
        file->was_buffered && (!file->has_sent_little || file->map.stream.offset < file->seen_size);
    if (file->arrival.latest == 0 || is_buffered || may_be_the_rest)
        arrival.earliest = file->arrival.latest;
    file->has_sent_little |= !is_buffered;
    file->was_buffered = is_buffered;
    return arrival;
}

static void read_foreign(struct jp_followed *file, uint64_t until, uint64_t quiet_until,
                         bool is_final)
{
    struct jp_stream *stream = stream_of(file);
    if (!file->dump.more && was_truncated(file)) {
        jp_jitdump_reset(&file->dump);
        jp_stream_seek(stream, 0);
        remember_tail(file, 0);
        file->is_stale = false;
        file->seen_size = 0;
    }
    struct stat status;
    uint64_t size = file->dump.more || fstat(file->fd, &status) != 0 ? file->seen_size
                                                                     : (uint64_t)status.st_size;
    if ((size <= stream->offset && !is_final) || (file->is_stale && file->kind == JP_FOLLOWED_DUMP))
        return;
    if (size != file->seen_size || size == 0)
        file->arrival = time_arrival(file, size, quiet_until);
    else if (!file->dump.more) /* written into space that was set aside */
        file->arrival = (struct jp_arrival){
            file->was_buffered ? file->arrival.earliest : file->read_until, jp_now()};
    file->seen_size = stream->limit = size;
    file->dump.now = file->arrival.latest;
    if (file->kind == JP_FOLLOWED_MAP)
        jp_perfmap_read(&file->map, file->arrival, is_final, &file->relay);
    else
        jp_jitdump_read(&file->dump, until, file->arrival, is_final, &file->relay);
    if (!file->dump.more)
        remember_tail(file, stream->offset);
}

/* The file is in the temporary folder, which is often memory, and nobody reads it again. Its writer
 * keeps the page with the header mapped. */
static void release_space(struct jp_followed *file)
{
    uint64_t start = JP_MAX(file->released, LARGEST_PAGE);
    uint64_t end = file->recording->stream.offset / RELEASE_STEP * RELEASE_STEP;
    if (end <= start)
        return;
    fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
              (off_t)(end - start));
    file->released = end;
}

static void read_recording(struct jp_followed *file, uint64_t until, bool is_final)
{
    struct jp_error error;
    int status = 0;
    if (!file->recording) {
        file->recording = jp_alloc(1, sizeof *file->recording);
        status = jp_reader_init(file->recording, file->fd,
                                "the recording that libjitprof handed over", &error);
        file->recording->wanted = HANDED_OVER;
    }
    if (status) {
        free(file->recording);
        file->recording = NULL;
    } else {
        status = jp_reader_read(file->recording, until, &file->relay, &error);

        release_space(file);
    }
    /* A process may be killed before it has written a header, and then has announced nothing. */
    if (status && is_final && (file->recording || status == JITPROF_ENEWER))
        jp_emit_note(file->next, "In process %u, %s.", file->author.pid, error.message);
}

static void read_file(struct jp_followed *file, uint64_t until, uint64_t quiet_until, bool is_final)
{
    bool had_more = file->dump.more || (file->recording && file->recording->more);
    uint64_t started = had_more ? 0 : jp_now();
    if (file->kind == JP_FOLLOWED_RECORDING)
        read_recording(file, until, is_final);
    else
        read_foreign(file, until, quiet_until, is_final);
    bool has_more = file->dump.more || (file->recording && file->recording->more);
    if (had_more && !has_more) /* that was only what had been seen before */
        read_file(file, until, quiet_until, is_final);
    else
        file->read_until = has_more ? until : started;
}

void jp_followed_read(struct jp_followed *file, uint64_t until, uint64_t quiet_until)
{
    if (until > file->read_until)
        read_file(file, until, quiet_until, false);
}

void jp_followed_finish(struct jp_followed *file)
{
    read_file(file, UINT64_MAX, 0, false);
    read_file(file, UINT64_MAX, 0, true);
}

void jp_followed_free(struct jp_followed *file)
{
    jp_stream_free(&file->map.stream);
    jp_jitdump_reset(&file->dump);
    if (file->recording)
        jp_reader_free(file->recording);
    free(file->recording);
    jp_buffer_free(&file->tail);
    jp_close(&file->fd);
    free(file->path);
    free(file);
}
