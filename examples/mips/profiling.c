/* No status is checked here. The log callback explains any failure, and the guest runs on. */
#include "profiling.h"

#include "host.h"

#include <stdio.h>

void log_to_stderr(void *context, int status, const char *message)
{
    (void)context, (void)status;
    fprintf(stderr, "mips: jitprof: %s\n", message);
}

struct jitprof *profiling_open(const char *module, const char *path)
{
    struct jitprof_options options = {
        .struct_size = sizeof options,
        .module = module,
        .guest_arch = "mipsel",
        .log = log_to_stderr,
    };
    struct jitprof *jp;
    jitprof_open(&jp, &options);
    jitprof_add_guest_file(jp, module, path, 0, 0);
    return jp;
}

static struct jitprof_block describe_stub(const struct stub *stub, const char *name)
{
    return (struct jitprof_block){
        .struct_size = sizeof(struct jitprof_block),
        .start = stub->code,
        .size = stub->size,
        .name = name,
        .kind = JITPROF_KIND_DISPATCHER,
        .frames = stub->rules,
        .frame_count = stub->rule_count,
    };
}

void profiling_add_stubs(struct jitprof *jp, const struct stubs *stubs, const struct cache *cache)
{
    jitprof_set_frames(jp, cache->memory, cache->size, &stubs->frame, 1);

    struct jitprof_block blocks[] = {
        describe_stub(&stubs->dispatcher, "dispatcher"),
        describe_stub(&stubs->enter, "enter"),
        describe_stub(&stubs->leave, "leave"),
    };
    jitprof_add_blocks(jp, blocks, LENGTH(blocks));
}

static struct jitprof_block describe_part(const struct block *block, const struct part *part,
                                          const struct machine *machine, uint32_t *words)
{
    for (size_t i = 0; i < part->row_count; i++)
        words[i] = fetch_word(machine, (uint32_t)part->rows[i].guest_pc);

    return (struct jitprof_block){
        .struct_size = sizeof(struct jitprof_block),
        .start = part->start,
        .size = (size_t)(part->code->next - part->start),
        .kind = JITPROF_KIND_GUEST,
        .guest_pc = block->pc,
        .tier = block->tier,
        .guest_rows = part->rows,
        .guest_row_count = part->row_count,
        .guest_code = words,
        .guest_code_size = part->row_count * sizeof *words,
    };
}

void profiling_add_block(struct jitprof *jp, const struct translator *translator,
                         const struct machine *machine)
{
    if (!jitprof_active(jp))
        return;
    uint32_t hot_words[ROW_LIMIT], cold_words[ROW_LIMIT];
    struct jitprof_block parts[] = {
        describe_part(translator->block, &translator->hot, machine, hot_words),
        describe_part(translator->block, &translator->cold, machine, cold_words),
    };
    parts[1].flags = JITPROF_BLOCK_COLD;
    jitprof_add_blocks(jp, parts, parts[1].size ? 2 : 1);
}

void profiling_remove_block(struct jitprof *jp, const struct block *block)
{
    jitprof_remove(jp, block->code, block->size);
    if (block->cold_size)
        jitprof_remove(jp, block->cold_code, block->cold_size);
}
