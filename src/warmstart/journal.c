#include "warmstart/journal.h"

#include "warmstart/commit.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    SLOT_LIMIT = 16384 /* among all processes; there is no slot 0, whose byte savers lock */
};

uint64_t jp_warm_place_id(struct jp_span module, uint64_t offset, uint32_t mode)
{
    const uint64_t fields[] = {XXH3_64bits(module.data, module.size), offset, mode};
    return XXH3_64bits(fields, sizeof fields);
}

static uint64_t offset_of(uint32_t number)
{
    return number * sizeof(struct jp_warm_slot);
}

static uint32_t check_of(const struct jp_warm_slot *slot)
{
    return (uint32_t)XXH3_64bits(slot, offsetof(struct jp_warm_slot, check));
}

static bool is_filled(const struct jp_warm_slot *slot)
{
    return (slot->mark == JP_WARM_SUSPECT || slot->mark == JP_WARM_BARRED) &&
           slot->check == check_of(slot);
}

static bool read_filled(const struct jp_warm_journal *journal, uint32_t number,
                        struct jp_warm_slot *slot)
{
    return jp_read_at(journal->lock.file.fd, slot, sizeof *slot, offset_of(number)) ==
               sizeof *slot &&
           is_filled(slot);
}

static bool lock(const struct jp_warm_journal *journal, uint32_t number, short type)
{
    return jp_warm_lock_byte(&journal->lock, offset_of(number), type);
}

/* The host may have closed the descriptor, and opened a file of its own under the same number. */
static bool is_still_ours(const struct jp_warm_journal *journal)
{
    if (jp_guarded_fd_is_ours(&journal->lock.file))
        return true;
    errno = EBADF;
    return false;
}

static bool open_file(struct jp_warm_journal *journal, int flags, struct stat *about)
{
    if (!jp_warm_lock_file_open(&journal->lock, journal->path, flags, about))
        return false;
    if (about->st_nlink > 1) { /* writing would change a file of another name */
        jp_warm_lock_file_close(&journal->lock);
        errno = EMLINK;
    }
    return journal->lock.is_open;
}

/* Looks at a slot that seemed filled again, under its lock: the owner may just have left. */
static bool collect_crash(struct jp_warm_journal *journal, uint32_t number)
{
    if (!lock(journal, number, F_WRLCK))
        return true;
    struct jp_warm_crash crash = {.number = number};
    bool crashed = read_filled(journal, number, &crash.slot);
    lock(journal, number, F_UNLCK);
    return !crashed || JP_TRY_PUSH(&journal->crashes, crash);
}

static int by_place_then_worst(const void *left, const void *right)
{
    const struct jp_warm_slot *a = left, *b = right;
    return a->place != b->place ? JP_ORDER(a->place, b->place) : JP_ORDER(b->mark, a->mark);
}

int jp_warm_journal_open(struct jp_warm_journal *journal, const char *path, struct jp_error *error)
{
    *journal = (struct jp_warm_journal){.path = path};
    struct stat about;
    /* If the file is there but cannot be used, the first claim says so. */
    if (!open_file(journal, 0, &about))
        return 0;
    struct jp_warm_slot slots[256];
    for (uint32_t first = 0; first < SLOT_LIMIT && offset_of(first) < (uint64_t)about.st_size;
         first += JP_LENGTH(slots)) {
        size_t wanted = JP_MIN(sizeof slots, (uint64_t)about.st_size - offset_of(first));
        ssize_t size = jp_read_at(journal->lock.file.fd, slots, wanted, offset_of(first));
        for (uint32_t i = 0; (ssize_t)offset_of(i + 1) <= size; i++)
            if (is_filled(&slots[i]) && !collect_crash(journal, first + i))
                return jp_fail_memory(error);
    }
    JP_SORT(&journal->crashes, by_place_then_worst);
    return 0;
}

void jp_warm_journal_close(struct jp_warm_journal *journal)
{
    jp_warm_lock_file_close(&journal->lock);
    JP_ARRAY_FREE(&journal->crashes);
}

struct jp_warm_crash *jp_warm_journal_find(const struct jp_warm_journal *journal, uint64_t place)
{
    size_t at = JP_COUNT_BELOW(&journal->crashes, slot.place, place);
    return at < journal->crashes.count && journal->crashes.items[at].slot.place == place
               ? &journal->crashes.items[at]
               : NULL;
}

int jp_warm_journal_claim(struct jp_warm_journal *journal, uint32_t *number, struct jp_error *error)
{
    struct stat about;
    if (journal->lock.is_open ? !is_still_ours(journal) : !open_file(journal, O_CREAT, &about))
        return jp_fail_errno(error, "cannot open %s", journal->path);
    while (journal->claimed < SLOT_LIMIT - 1) {
        uint32_t next = ++journal->claimed;
        struct jp_warm_slot slot;
        if (!lock(journal, next, F_WRLCK)) {
            if (errno != EAGAIN && errno != EACCES)
                return jp_fail_errno(error, "cannot lock %s", journal->path);
        } else if (read_filled(journal, next, &slot)) {
            lock(journal, next, F_UNLCK);
        } else if (jp_warm_may_write(offset_of(next + 1))) {
            *number = next;
            return 0;
        } else {
            return jp_fail_errno(error, "cannot write %s", journal->path);
        }
    }
    return jp_fail(error, JITPROF_ELIMIT, "%s has no free slot", journal->path);
}

/* A store to a mapping would be faster, but raises SIGBUS in the host if the file has shrunk. */
bool jp_warm_journal_write(const struct jp_warm_journal *journal, uint32_t number, uint64_t place,
                           enum jp_warm_mark mark)
{
    struct jp_warm_slot slot = {.place = place, .mark = mark};
    slot.check = check_of(&slot);
    return is_still_ours(journal) && pwrite(journal->lock.file.fd, &slot, sizeof slot,
                                            (off_t)offset_of(number)) == sizeof slot;
}

static bool holds(const struct jp_warm_journal *journal, const struct jp_warm_crash *crash)
{
    struct jp_warm_slot slot;
    return read_filled(journal, crash->number, &slot) && slot.place == crash->slot.place &&
           slot.mark == crash->slot.mark;
}

void jp_warm_journal_forget(const struct jp_warm_journal *journal,
                            const struct jp_warm_crash *crash)
{
    /* The first look keeps us from unlocking a slot that has become one of ours. */
    if (!is_still_ours(journal) || !holds(journal, crash) || !lock(journal, crash->number, F_WRLCK))
        return;
    if (holds(journal, crash) && jp_warm_may_write(offset_of(crash->number + 1)))
        jp_warm_journal_write(journal, crash->number, 0, JP_WARM_CLEAN);
    lock(journal, crash->number, F_UNLCK);
}
