#include "import/perf_chains.h"

#include "base/must.h"
#include "walk/space.h"

#include <elf.h>

#define VERDICT_BITS 12

enum {
    IS_CODE = 1,
    IS_LINKED = 2, /* as far as we can tell, the next frame of the chain is its caller */
    MAY_START = 4, /* a whole stack may end here */
};

struct verdict {
    uint64_t address;
    uint32_t pid;
    uint32_t generation : 24, facts : 8;
};

struct jp_perf_chains {
    struct jp_processes processes;
    struct jp_space_cache cache;
    uint32_t generation; /* changes with the mappings; never 0 */
    struct verdict verdicts[1 << VERDICT_BITS];
};

struct jp_perf_chains *jp_perf_chains_new(uint32_t machine)
{
    struct jp_perf_chains *chains = jp_alloc(1, sizeof *chains);
    chains->cache.machine = machine;
    chains->generation = 1;
    return chains;
}

void jp_perf_chains_follow(struct jp_perf_chains *chains, const struct jp_event *event)
{
    jp_must(jp_processes_apply(&chains->processes, event));
    if (++chains->generation >> 24) {
        memset(chains->verdicts, 0, sizeof chains->verdicts);
        chains->generation = 1;
    }
}

/* Most systems build the code that calls main and starts threads without frame pointers. */
static bool is_c_library(struct jp_span path)
{
    static const char *const prefixes[] = {"libc.so", "libc-2.", "libpthread", "ld-"};
    for (size_t i = 0; i < JP_LENGTH(prefixes); i++)
        if (jp_span_starts(jp_span_basename(path), prefixes[i]))
            return true;
    return false;
}

/* Code without unwind rules, such as generated code, gets the benefit of the doubt. */
static uint8_t judge(struct jp_perf_chains *chains, uint32_t pid, uint64_t address)
{
    struct jp_space space = {.cache = &chains->cache,
                             .process = jp_processes_find(&chains->processes, pid, UINT64_MAX)};
    const struct jp_mapping *mapping =
        space.process ? jp_process_mapping(space.process, address) : NULL;
    if (!mapping)
        return 0;
    uint8_t facts = IS_CODE | (is_c_library(mapping->path) ? MAY_START : 0);
    uint32_t machine = chains->cache.machine;
    const struct jp_site *site =
        machine == EM_X86_64 || machine == EM_AARCH64 ? jp_space_site(&space, address) : NULL;
    if (!site)
        return facts | IS_LINKED;
    const struct jp_rule *rule = &site->native.rule;
    if (rule->pc.origin == JP_FROM_UNDEFINED)
        return IS_CODE | MAY_START;
    if (rule->interrupted)
        return IS_CODE;
    bool has_frame =
        rule->top.origin == JP_FROM_FP || (machine == EM_AARCH64 && jp_rule_has_record(rule));
    return facts | (has_frame ? IS_LINKED : 0);
}

static uint8_t facts_of(struct jp_perf_chains *chains, uint32_t pid, uint64_t address)
{
    struct verdict *verdict =
        &chains->verdicts[(address + pid) * 0x9e3779b97f4a7c15U >> (64 - VERDICT_BITS)];
    if (verdict->address != address || verdict->pid != pid ||
        verdict->generation != chains->generation)
        *verdict = (struct verdict){address, pid, chains->generation & 0xffffff,
                                    judge(chains, pid, address)};
    return verdict->facts;
}

void jp_perf_chains_trim(struct jp_perf_chains *chains, uint32_t pid, struct jp_sample *sample)
{
    if (sample->depth <= 1) {
        sample->flags |= sample->depth ? JP_SAMPLE_CUT : 0;
        return;
    }
    uint8_t facts = facts_of(chains, pid, sample->frames[0]);
    uint32_t depth = 1;
    for (; facts & IS_LINKED && depth < sample->depth; depth++) {
        uint8_t caller = facts_of(chains, pid, sample->frames[depth] - 1);
        if (!(caller & IS_CODE))
            break;
        facts = caller;
    }
    sample->depth = depth;
    sample->flags |= depth > 1 && facts & MAY_START ? 0 : JP_SAMPLE_CUT;
}

void jp_perf_chains_free(struct jp_perf_chains *chains)
{
    jp_processes_free(&chains->processes);
    jp_space_cache_free(&chains->cache);
    free(chains);
}
