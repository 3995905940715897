#include "profile/claims_internal.h"

struct jp_seen_move {
    struct jp_move move;
    uint32_t process;
};

/* The watches of one process, or a run of them. */
struct watches {
    struct jp_watch *items;
    size_t count;
};

static struct watches watches_of(const struct jp_claims *claims, uint32_t process)
{
    size_t first = claims->first_watch[process], count = claims->first_watch[process + 1] - first;
    return (struct watches){count ? claims->watches.items + first : NULL, count};
}

const struct jp_watch *jp_claims_watch(const struct jp_claims *claims, uint32_t process,
                                       uint64_t address)
{
    struct watches all = watches_of(claims, process);
    size_t index = JP_COUNT_BELOW(&all, address, address);
    return index < all.count && all.items[index].address == address ? &all.items[index] : NULL;
}

static int compare_watches(const void *left, const void *right)
{
    const struct jp_watch *a = left, *b = right;
    return a->process != b->process ? JP_ORDER(a->process, b->process)
                                    : JP_ORDER(a->address, b->address);
}

static void index_watches(struct jp_claims *claims)
{
    JP_SORT(&claims->watches, compare_watches);
    size_t kept = 0, processes = claims->trace->processes.all.count;
    memset(claims->first_watch, 0, (processes + 1) * sizeof *claims->first_watch);
    JP_EACH (watch, &claims->watches) {
        if (kept && compare_watches(watch, &claims->watches.items[kept - 1]) == 0) {
            claims->watches.items[kept - 1].site = JP_NONE;
        } else {
            claims->first_watch[watch->process + 1]++;
            claims->watches.items[kept++] = *watch;
        }
    }
    claims->watches.count = kept;
    for (size_t i = 0; i < processes; i++)
        claims->first_watch[i + 1] += claims->first_watch[i];
}

/* A block that has a function belongs to the profile. */
static void release_block(struct jp_block *block)
{
    if (block->function == JP_NONE && --block->claims == 0)
        free(block);
}

static bool arrived_together(const struct jp_claim *a, const struct jp_claim *b)
{
    return a->time == b->time && a->earliest == b->earliest;
}

/* Of the claims that arrived together, as do all of a map that is read after the run, only the
 * first, one with another name, and the last can be in an answer. */
static bool adds_nothing(const struct jp_claim *claims, size_t count, const struct jp_claim *next)
{
    const struct jp_claim *last = &claims[count - 1];
    return count >= 2 && arrived_together(last, next) && arrived_together(last - 1, next) &&
           ((count >= 3 && arrived_together(last - 2, next)) ||
            jp_span_equal(last->block->code.name, last[-1].block->code.name));
}

static void add_claim(struct jp_claims *claims, struct jp_watch *watch, struct jp_claim claim)
{
    if (!watch->history)
        watch->history = jp_alloc(1, sizeof *watch->history);
    __auto_type list = &watch->history->by_source[claim.block->code.source];
    claim.block->claims++;
    /* The first of a perf map's claims also names the samples before it. */
    size_t always_kept = claim.block->code.source == JP_SOURCE_PERFMAP;
    if (list->count > always_kept) {
        const struct jp_claim *last = &JP_LAST(list);
        if (adds_nothing(list->items, list->count, &claim) ||
            (watch->site != JP_NONE && last->time <= claim.time &&
             !jp_visited(&claims->visits, watch->site,
                         (struct jp_period){last->earliest, claim.time}))) {
            release_block(last->block);
            list->count--;
        }
    }
    JP_RESERVE(list, list->count + 1);
    /* Writers that take the time before their lock are slightly out of order. */
    size_t index = list->count++;
    for (size_t steps = 0; steps < 1024 && index && list->items[index - 1].time > claim.time;
         steps++, index--)
        list->items[index] = list->items[index - 1];
    list->items[index] = claim;
}

/* The latest claim of a source on a watch, unless it has ended. */
static struct jp_claim *live_claim(const struct jp_watch *watch, uint32_t source)
{
    if (!watch || !watch->history || watch->history->by_source[source].count == 0)
        return NULL;
    struct jp_claim *claim = &JP_LAST(&watch->history->by_source[source]);
    return claim->end == UINT64_MAX ? claim : NULL;
}

struct retirement {
    uint64_t start, end, time;
    uint32_t source;
    uint32_t owner; /* JP_NONE: any */
};

/* True if the watch's block overlaps the range, whoever owns it. */
static bool retire_at(const struct jp_watch *watch, const struct retirement *range)
{
    struct jp_claim *claim = live_claim(watch, range->source);
    if (!claim || claim->base >= range->end ||
        jp_range_end(claim->base, claim->block->code.size) <= range->start)
        return false;
    if (range->owner == JP_NONE || range->owner == claim->block->code.owner)
        claim->end = JP_MAX(range->time, claim->time);
    return true;
}

/* Ends, whole, each block that overlaps the range. `first` is the first watch at or above it. */
static void retire(struct watches all, size_t first, const struct retirement *range)
{
    for (size_t i = first; i > 0 && retire_at(&all.items[i - 1], range);)
        i--;
    for (size_t i = first;
         i < all.count && (retire_at(&all.items[i], range) || all.items[i].address < range->end);)
        i++;
}

static void claim_range(struct jp_claims *claims, struct watches all, size_t first, uint64_t size,
                        struct jp_claim claim)
{
    for (size_t i = first; i < all.count && all.items[i].address - claim.base < size; i++)
        add_claim(claims, &all.items[i], claim);
}

/* The first watch at or above an address. Most blocks fall between the same two as the last did. */
static size_t first_watch_from(struct jp_claims *claims, struct watches all, uint64_t address)
{
    size_t guess = claims->last_found;
    if (guess > all.count || (guess > 0 && all.items[guess - 1].address >= address) ||
        (guess < all.count && all.items[guess].address < address))
        claims->last_found = JP_COUNT_BELOW(&all, address, address);
    return claims->last_found;
}

static void add_code(struct jp_claims *claims, struct watches all, const struct jp_event *event)
{
    const struct jp_code *code = &event->code;
    size_t first = first_watch_from(claims, all, code->start);
    if (jp_ends_overlapped(code->source))
        retire(all, first,
               &(struct retirement){code->start, jp_range_end(code->start, code->size), event->time,
                                    code->source, JP_NONE});
    if (first == all.count || all.items[first].address - code->start >= code->size)
        return;
    struct jp_block *block = jp_block_new(code);
    block->ordinal = claims->ordinal - 1;
    block->pid = event->pid;
    block->code.source = jp_source_of(code);
    block->claims = 1;
    claim_range(
        claims, all, first, code->size,
        (struct jp_claim){event->time, jp_earliest_of(event), UINT64_MAX, code->start, block});
    release_block(block);
}

static void remove_code(struct watches all, const struct jp_event *event)
{
    const struct jp_remove *remove = &event->remove;
    size_t first = JP_COUNT_BELOW(&all, address, remove->start);
    for (uint32_t source = 0; source < JP_SOURCE_PERFMAP; source++)
        retire(all, first,
               &(struct retirement){remove->start, jp_range_end(remove->start, remove->size),
                                    event->time, source, remove->owner});
}

static void move_code(struct jp_claims *claims, uint32_t process, const struct jp_event *event)
{
    const struct jp_move *move = &event->move;
    if (!claims->is_replay) {
        JP_PUSH(&claims->moves, (struct jp_seen_move){*move, process});
        return;
    }
    struct watches all = watches_of(claims, process);
    const struct jp_watch *origin = jp_claims_watch(claims, process, move->from);
    for (uint32_t source = 0; source < JP_SOURCE_PERFMAP; source++) {
        const struct jp_claim *old = live_claim(origin, source);
        if (!old || old->base != move->from)
            continue;
        struct jp_block *block = old->block;
        uint64_t size = block->code.size;
        size_t first = JP_COUNT_BELOW(&all, address, move->to);
        retire(all, (size_t)(origin - all.items),
               &(struct retirement){move->from, move->from + 1, event->time, source, JP_NONE});
        retire(all, first,
               &(struct retirement){move->to, jp_range_end(move->to, size), event->time, source,
                                    JP_NONE});
        claim_range(claims, all, first, size,
                    (struct jp_claim){event->time, event->time, UINT64_MAX, move->to, block});
    }
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_claims *claims = JP_CONTAINER(sink, struct jp_claims, sink);
    claims->ordinal += event->type == JP_EVENT_CODE;
    const struct jp_process *process = JP_TYPE(event->type) & JP_CODE_TYPES
                                           ? jp_holder_of(&claims->trace->processes, event)
                                           : NULL;
    if (!process)
        return;
    if (event->type == JP_EVENT_CODE)
        add_code(claims, watches_of(claims, process->index), event);
    else if (event->type == JP_EVENT_REMOVE)
        remove_code(watches_of(claims, process->index), event);
    else
        move_code(claims, process->index, event);
}

struct jp_claims *jp_claims_new(const struct jp_trace *trace)
{
    struct jp_claims *claims = jp_alloc(1, sizeof *claims);
    claims->sink.accept = accept_event;
    claims->trace = trace;
    claims->first_watch = jp_alloc(trace->processes.all.count + 1, sizeof *claims->first_watch);
    jp_visits_find(&claims->visits, trace);
    struct jp_table inherited = {0};
    for (uint32_t i = 0; i < trace->sites.count; i++) {
        const struct jp_site *site = &trace->sites.items[i];
        JP_PUSH(&claims->watches, (struct jp_watch){site->address, site->process->index, i, NULL});
        for (const struct jp_process *elder = site->process->parent;
             elder && jp_intern(&inherited, site->address, elder->index, i) == i;
             elder = elder->parent)
            JP_PUSH(&claims->watches,
                    (struct jp_watch){site->address, elder->index, JP_NONE, NULL});
    }
    jp_table_free(&inherited);
    index_watches(claims);
    return claims;
}

struct jp_sink *jp_claims_sink(struct jp_claims *claims)
{
    return &claims->sink;
}

static void forget_claims(struct jp_claims *claims)
{
    JP_EACH (watch, &claims->watches) {
        for (uint32_t source = 0; watch->history && source < JP_SOURCES; source++) {
            JP_EACH (claim, &watch->history->by_source[source])
                release_block(claim->block);
            free(watch->history->by_source[source].items);
        }
        free(watch->history);
        watch->history = NULL;
    }
}

static bool covers_a_watch(const struct jp_claims *claims, uint32_t process, uint64_t start,
                           uint64_t size)
{
    struct watches all = watches_of(claims, process);
    size_t first = JP_COUNT_BELOW(&all, address, start);
    return first < all.count && all.items[first].address - start < size;
}

bool jp_claims_need_replay(struct jp_claims *claims)
{
    /* From the last move back, so that a chain of them is followed to its start. */
    struct jp_table origins = {0};
    JP_ARRAY(struct jp_watch) added = {0};
    for (size_t i = claims->moves.count; i-- > 0;) {
        const struct jp_move *move = &claims->moves.items[i].move;
        uint32_t process = claims->moves.items[i].process;
        if (covers_a_watch(claims, process, move->to, move->size) ||
            covers_a_watch(claims, process, move->from, move->size) ||
            jp_table_get(&origins, move->to, process) != JP_NONE) {
            jp_intern(&origins, move->from, process, 0);
            JP_PUSH(&added, (struct jp_watch){move->from, process, JP_NONE, NULL});
        }
    }
    jp_table_free(&origins);
    JP_ARRAY_FREE(&claims->moves);
    claims->is_replay = added.count > 0;
    if (claims->is_replay) {
        forget_claims(claims);
        JP_EACH (watch, &added)
            JP_PUSH(&claims->watches, *watch);
        index_watches(claims);
        claims->ordinal = 0;
    }
    free(added.items);
    return claims->is_replay;
}

void jp_claims_free(struct jp_claims *claims)
{
    forget_claims(claims);
    jp_visits_free(&claims->visits);
    free(claims->watches.items);
    free(claims->first_watch);
    free(claims->moves.items);
    free(claims);
}
