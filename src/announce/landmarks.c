#include "announce/landmarks.h"

#include "announce/outputs.h"
#include "base/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

struct landmark {
    uint32_t owner, tid;
    struct jp_landmark place; /* owns its module */
};

static JP_ARRAY(struct landmark) landmarks;

static void drop_landmark(size_t index)
{
    free((char *)landmarks.items[index].place.module.data);
    landmarks.items[index] = landmarks.items[--landmarks.count];
}

/* A thread may end without withdrawing its landmarks. */
static void drop_ended_threads(void)
{
    for (size_t i = landmarks.count; i-- > 0;)
        if (syscall(SYS_tgkill, jp_state.pid, landmarks.items[i].tid, 0) != 0 && errno == ESRCH)
            drop_landmark(i);
}

bool jp_landmarks_keep(uint32_t owner, uint32_t tid, struct jp_landmark place)
{
    for (size_t i = landmarks.count; i-- > 0;)
        if (landmarks.items[i].tid == tid && landmarks.items[i].place.kind == place.kind)
            drop_landmark(i);
    if (!place.address)
        return true;
    if (landmarks.count == landmarks.capacity) {
        drop_ended_threads();
        if (!JP_TRY_RESERVE(&landmarks, 2 * landmarks.count + 1))
            return false;
    }
    place.module.data = jp_span_copy(place.module);
    if (place.module.data)
        landmarks.items[landmarks.count++] = (struct landmark){owner, tid, place};
    return place.module.data;
}

void jp_landmarks_keep_thread(uint32_t old_tid, uint32_t new_tid)
{
    for (size_t i = landmarks.count; i-- > 0;) {
        if (landmarks.items[i].tid == old_tid)
            landmarks.items[i].tid = new_tid;
        else
            drop_landmark(i);
    }
}

void jp_landmarks_replay(uint32_t set, struct jp_event event)
{
    drop_ended_threads();
    event.type = JP_EVENT_LANDMARK;
    JP_EACH (landmark, &landmarks) {
        event.tid = landmark->tid;
        event.landmark = landmark->place;
        jp_outputs_accept(set, &event, 0);
    }
}

void jp_landmarks_withdraw(uint32_t owner)
{
    struct jp_event event = {.type = JP_EVENT_LANDMARK};
    jp_stamp(&event, jp_now());
    for (size_t i = landmarks.count; i-- > 0;) {
        if (landmarks.items[i].owner != owner)
            continue;
        event.tid = landmarks.items[i].tid;
        event.landmark.kind = landmarks.items[i].place.kind;
        drop_landmark(i);
        jp_outputs_accept(JP_ALL_OUTPUTS, &event, 0);
    }
}

void jp_landmarks_clear(void)
{
    for (size_t i = landmarks.count; i-- > 0;)
        drop_landmark(i);
    JP_ARRAY_FREE(&landmarks);
}
