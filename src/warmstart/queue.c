#include "warmstart/queue.h"

static bool take_again(struct jp_warm_queue *queue, uint32_t *rank)
{
    for (; queue->lowest_word < queue->again.count; queue->lowest_word++) {
        uint64_t *word = &queue->again.items[queue->lowest_word];
        if (*word) {
            *rank = (uint32_t)queue->lowest_word * 64 + (uint32_t)__builtin_ctzll(*word);
            *word &= *word - 1;
            return true;
        }
    }
    return false;
}

int jp_warm_queue_take(struct jp_warm_queue *queue, const struct jp_warm_profile *profile,
                       uint32_t *rank)
{
    if (take_again(queue, rank))
        return 0;
    *rank = (uint32_t)queue->earlier.count;
    if (*rank >= profile->entries.count)
        return JITPROF_ENOENT;
    uint32_t module = profile->entries.items[*rank].module;
    while (queue->latest.count <= module)
        if (!JP_TRY_PUSH(&queue->latest, JP_NONE))
            return JITPROF_ENOMEM;
    if ((queue->again.count <= *rank / 64 && !JP_TRY_PUSH(&queue->again, 0)) ||
        !JP_TRY_PUSH(&queue->earlier, queue->latest.items[module]))
        return JITPROF_ENOMEM;
    queue->latest.items[module] = *rank;
    return 0;
}

void jp_warm_queue_put_back(struct jp_warm_queue *queue, uint32_t rank)
{
    queue->again.items[rank / 64] |= UINT64_C(1) << rank % 64;
    queue->lowest_word = JP_MIN(queue->lowest_word, rank / 64);
}

static uint32_t latest_of(const struct jp_warm_queue *queue, uint32_t module)
{
    return module < queue->latest.count ? queue->latest.items[module] : JP_NONE;
}

void jp_warm_queue_revive(struct jp_warm_queue *queue, const struct jp_warm_profile *profile,
                          uint32_t module, uint64_t base, uint64_t size)
{
    for (uint32_t at = latest_of(queue, module); at != JP_NONE; at = queue->earlier.items[at])
        jp_warm_queue_put_back(queue, at);
    for (uint32_t at = latest_of(queue, 0); at != JP_NONE; at = queue->earlier.items[at])
        if (profile->entries.items[at].offset - base < size)
            jp_warm_queue_put_back(queue, at);
}

void jp_warm_queue_free(struct jp_warm_queue *queue)
{
    free(queue->earlier.items);
    free(queue->latest.items);
    free(queue->again.items);
    *queue = (struct jp_warm_queue){0};
}
