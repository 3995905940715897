#include "sample/roster.h"

#include "sample/proc.h"

#include <jitprof/common.h>
#include <unistd.h>

#define NAME_LIMIT 255
#define BIRTH_FIELD 20 /* in a stat file, counting from the one after the name */

/* One more than the thread's start time, or 0 if there is no such thread. */
static uint64_t birth_of(uint32_t tid)
{
    struct jp_buffer text = {0};
    struct jp_span line = jp_proc_thread_read((uint32_t)getpid(), tid, "stat", &text), field = {0};
    const char *name_end = line.size ? memrchr(line.data, ')', line.size) : NULL;
    line = jp_span_after(line, name_end ? (size_t)(name_end + 1 - line.data) : line.size);
    for (int i = 0; i < BIRTH_FIELD; i++)
        field = jp_take_word(&line);
    uint64_t time;
    uint64_t birth = jp_take_decimal(&field, &time) ? time + 1 : 0;
    jp_buffer_free(&text);
    return birth;
}

struct jp_member *jp_roster_find(struct jp_roster *roster, uint32_t tid)
{
    JP_EACH (member, &roster->members)
        if (member->tid == tid)
            return member;
    return NULL;
}

int jp_roster_add(struct jp_roster *roster, uint32_t tid, const char *name)
{
    struct jp_member member = {.tid = tid, .birth = birth_of(tid)};
    if (!member.birth)
        return JITPROF_ENOENT;
    if (!JP_TRY_RESERVE(&roster->members, roster->members.count + 1) ||
        (name && !(member.name = strndup(name, NAME_LIMIT))))
        return JITPROF_ENOMEM;
    jp_roster_remove(roster, tid);
    roster->members.items[roster->members.count++] = member;
    return 0;
}

void jp_roster_remove(struct jp_roster *roster, uint32_t tid)
{
    struct jp_member *member = jp_roster_find(roster, tid);
    if (member) {
        free(member->name);
        *member = roster->members.items[--roster->members.count];
    }
}

void jp_roster_prune(struct jp_roster *roster)
{
    size_t kept = 0;
    JP_EACH (member, &roster->members) {
        if (birth_of(member->tid) == member->birth)
            roster->members.items[kept++] = *member;
        else
            free(member->name);
    }
    roster->members.count = kept;
}

void jp_roster_free(struct jp_roster *roster)
{
    JP_EACH (member, &roster->members)
        free(member->name);
    JP_ARRAY_FREE(&roster->members);
}
