#include "profile/claims_internal.h"

#include "base/clock.h"

/* A time being asked about. Each comparison narrows the period in which the answer is the same. */
struct question {
    uint64_t time;
    struct jp_period holds;
};

static bool has_reached(struct question *question, uint64_t boundary)
{
    bool reached = question->time >= boundary;
    if (reached)
        question->holds.first = JP_MAX(question->holds.first, boundary);
    else
        question->holds.last = JP_MIN(question->holds.last, boundary - 1);
    return reached;
}

/* How many of the claims had surely arrived. */
static size_t count_arrived(const struct jp_claim *claims, size_t count, struct question *question)
{
    size_t arrived = question->time == UINT64_MAX
                         ? count
                         : jp_count_below(&claims->time, count, sizeof *claims, question->time + 1);
    if (arrived > 0)
        has_reached(question, claims[arrived - 1].time);
    if (arrived < count)
        has_reached(question, claims[arrived].time);
    return arrived;
}

struct candidate {
    const struct jp_claim *claim; /* NULL: this source knows nothing */
    const struct jp_claim *rival; /* another name that may have been there instead */
    bool is_sure;                 /* one of them had surely arrived */
};

static bool have_one_name(const struct jp_claim *a, const struct jp_claim *b)
{
    return jp_span_equal(a->block->code.name, b->block->code.name);
}

/* The candidates are the last claim that had surely arrived, and all that may have. With
 * `look_ahead`, a time before all of them counts as the time of the first. */
static struct candidate search_source(const struct jp_claim *claims, size_t count,
                                      struct question *question, bool look_ahead)
{
    size_t arrived = count_arrived(claims, count, question);
    struct candidate found = {arrived ? &claims[arrived - 1] : NULL, NULL, arrived > 0};
    for (size_t i = arrived; i < count && !found.rival; i++) {
        bool is_first = look_ahead && arrived == 0 && claims[i].earliest <= claims[0].earliest;
        if (!is_first && !has_reached(question, claims[i].earliest))
            break;
        if (!found.claim)
            found.claim = &claims[i];
        else if (!have_one_name(found.claim, &claims[i]))
            found.rival = &claims[i];
    }
    return found;
}

static struct jp_telling telling_of(const struct jp_claim *claim)
{
    const struct jp_code *code = &claim->block->code;
    return (struct jp_telling){claim->time, claim->earliest, claim->end,
                               claim->base, code->size,      code->name};
}

static struct candidate search_process(const struct jp_watch *watch, struct question *question,
                                       bool look_ahead)
{
    struct candidate best = {0};
    for (uint32_t source = 0; watch && watch->history && source < JP_SOURCES; source++) {
        const __auto_type list = &watch->history->by_source[source];
        if (list->count == 0)
            continue;
        bool is_map = source == JP_SOURCE_PERFMAP;
        struct candidate found =
            search_source(list->items, list->count, question, look_ahead && is_map);
        if (found.claim &&
            (!best.claim || jp_supersedes(telling_of(found.claim), telling_of(best.claim))))
            best = found;
    }
    return best;
}

/* A child has its parent's code as of the fork, until it announces its own. */
static struct candidate search_family(const struct jp_claims *claims, const struct jp_site *site,
                                      struct question *question, bool look_ahead)
{
    struct question at_fork;
    struct candidate possible = {0}; /* from a descendant, and perhaps not yet there */
    for (const struct jp_process *process = site->process; process; process = process->parent) {
        struct candidate found = search_process(
            jp_claims_watch(claims, process->index, site->address), question, look_ahead);
        if (found.claim && has_reached(question, found.claim->end))
            break;
        if (!possible.claim)
            possible = found;
        else if (found.claim && !possible.rival)
            possible.rival = have_one_name(found.claim, possible.claim) ? found.rival : found.claim;
        if (found.is_sure)
            break;
        if (!jp_shares_with_parent(process, site->mapping)) {
            at_fork = (struct question){.time = process->born};
            question = &at_fork;
        }
    }
    return possible;
}

/* Whether the writer held the line back: it arrived long after the sample, or surely after it. */
static bool is_late(const struct jp_claim *claim, struct question *question)
{
    uint64_t long_before = claim->time - JP_MIN(claim->time, 250 * JP_MILLISECOND);
    uint64_t surely_before = claim->earliest - JP_MIN(claim->earliest, 2 * JP_MILLISECOND);
    return claim->earliest < claim->time &&
           !has_reached(question, JP_MAX(long_before, surely_before));
}

struct jp_answer jp_claims_find(const struct jp_claims *claims, uint32_t site_index, uint64_t time)
{
    const struct jp_site *site = &claims->trace->sites.items[site_index];
    const struct jp_mapping *binary =
        site->mapping && site->mapping->build_id.size ? site->mapping : NULL;
    struct question question = {time, JP_ALWAYS};
    struct candidate found = search_family(claims, site, &question, false);
    if (!found.claim && !binary)
        found = search_family(claims, site, &question, true);

    struct jp_answer answer = {0};
    /* A library may be loaded where generated code used to be. */
    if (found.claim && !(binary && binary->time > found.claim->time)) {
        if (found.rival) {
            answer.rivals[0] = found.claim->block;
            answer.rivals[1] = found.rival->block;
        } else {
            answer.block = found.claim->block;
            answer.base = found.claim->base;
            answer.is_late = is_late(found.claim, &question);
        }
    }
    answer.holds = question.holds;
    return answer;
}
