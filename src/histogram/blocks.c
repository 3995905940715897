#include "histogram/blocks.h"

/* The name and the module follow it, each with its NUL. Equal bytes make one histogram. */
struct identity {
    uint64_t guest_pc, size, tier;
};

struct live_block {
    uint32_t owner, identity_size;
    char identity[];
};

static struct live_block *new_block(const struct jp_code *code)
{
    struct identity identity = {code->guest_pc, code->size, code->tier};
    size_t size = sizeof identity + code->name.size + code->module.size + 2;
    struct live_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    *block = (struct live_block){code->owner, (uint32_t)size};
    char *name = mempcpy(block->identity, &identity, sizeof identity);
    if (code->name.size)
        memcpy(name, code->name.data, code->name.size);
    if (code->module.size)
        memcpy(name + code->name.size + 1, code->module.data, code->module.size);
    return block;
}

/* An `owner` of 0 stands for all. */
static void retire(struct jp_ranges *live, uint64_t start, uint64_t end, uint32_t owner)
{
    for (const struct jp_range *range;
         start < end && (range = jp_ranges_overlap(live, start, end));) {
        struct live_block *block = range->value;
        start = range->end;
        if (owner == 0 || owner == block->owner) {
            jp_ranges_erase(live, range->start);
            free(block);
        }
    }
}

static void place(struct jp_ranges *live, struct live_block *block, uint64_t start, uint64_t size)
{
    retire(live, start, start + size, 0);
    if (block && !jp_ranges_insert(live, (struct jp_range){start, start + size, block}))
        free(block);
}

static void move(struct jp_ranges *live, struct jp_move move)
{
    const struct jp_range *range = jp_ranges_find(live, move.from);
    struct live_block *block = range ? range->value : NULL;
    if (range)
        jp_ranges_erase(live, move.from);
    place(live, block, move.to, move.size);
}

void jp_live_blocks_apply(struct jp_ranges *live, const struct jp_event *event)
{
    if (event->type == JP_EVENT_CODE)
        place(live, new_block(&event->code), event->code.start, event->code.size);
    else if (event->type == JP_EVENT_MOVE)
        move(live, event->move);
    else
        retire(live, event->remove.start, jp_range_end(event->remove.start, event->remove.size),
               event->remove.owner);
}

void jp_live_blocks_free(struct jp_ranges *live)
{
    retire(live, 0, UINT64_MAX, 0);
    jp_ranges_free(live);
}

static struct jitprof_histogram_block describe(const char *stored, uint32_t scale)
{
    struct identity identity;
    memcpy(&identity, stored, sizeof identity);
    const char *name = stored + sizeof identity;
    return (struct jitprof_histogram_block){
        .struct_size = sizeof(struct jitprof_histogram_block),
        .name = name,
        .module = name + strlen(name) + 1,
        .guest_pc = identity.guest_pc,
        .size = identity.size,
        .bucket_count = jp_bucket_index(identity.size - 1, scale) + 1,
        .scale = scale,
        .tier = (uint32_t)identity.tier,
    };
}

struct jp_bucket jp_hit_blocks_find(struct jp_hit_blocks *hit, const struct jp_range *block,
                                    uint64_t address)
{
    const struct live_block *live = block->value;
    if (!JP_TRY_RESERVE(&hit->blocks, hit->blocks.count + 1))
        return (struct jp_bucket){0};
    uint32_t id =
        jp_strings_intern(&hit->identities, (struct jp_span){live->identity, live->identity_size});
    if (id == JP_NONE)
        return (struct jp_bucket){0};
    struct jitprof_histogram_block *found = &hit->blocks.items[id - 1];
    if (id > hit->blocks.count) {
        *found = describe(jp_strings_get(&hit->identities, id).data, hit->scale);
        hit->blocks.count++;
    }
    found->start = block->start;
    if (!found->buckets && !(found->buckets = calloc(found->bucket_count, sizeof *found->buckets)))
        return (struct jp_bucket){0};
    return (struct jp_bucket){
        (uint64_t *)found->buckets + jp_bucket_index(address - block->start, hit->scale), 64};
}

static int compare_sums(const void *a, const void *b)
{
    const struct jitprof_histogram_block *first = a, *second = b;
    return first->sum != second->sum ? JP_ORDER(second->sum, first->sum)
                                     : strcmp(first->name, second->name);
}

bool jp_hit_blocks_visit(const struct jp_hit_blocks *hit, jitprof_histogram_visit_fn *visit,
                         void *context)
{
    JP_ARRAY(struct jitprof_histogram_block) sorted = {0};
    if (!JP_TRY_RESERVE(&sorted, hit->blocks.count))
        return false;
    for (size_t i = 0; i < hit->blocks.count; i++) {
        struct jitprof_histogram_block block = hit->blocks.items[i];
        for (size_t k = 0; block.buckets && k < block.bucket_count; k++)
            block.sum = jp_range_end(block.sum, block.buckets[k]);
        if (block.sum)
            sorted.items[sorted.count++] = block;
    }
    JP_SORT(&sorted, compare_sums);
    JP_EACH (block, &sorted)
        visit(context, block);
    free(sorted.items);
    return true;
}

void jp_hit_blocks_free(struct jp_hit_blocks *hit)
{
    JP_EACH (block, &hit->blocks)
        free((void *)block->buckets);
    JP_ARRAY_FREE(&hit->blocks);
    jp_strings_free(&hit->identities);
}
