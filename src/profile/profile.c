#include "profile/profile.h"

#include "profile/guest_names.h"

#include <stdarg.h>
#include <stdio.h>

const char *jp_kind_name(enum jp_kind kind)
{
    static const char *const names[JP_KINDS] = {"guest",  "stub",    "dispatcher", "native",
                                                "kernel", "unnamed", "ambiguous",  "cut"};
    return names[kind];
}

const char *jp_activity_name(enum jp_activity activity)
{
    static const char *const names[JP_ACTIVITIES] = {"guest",    "helpers", "dispatch", "compiling",
                                                     "emulator", "kernel",  "waiting",  "unknown"};
    return names[activity];
}

uint32_t jp_profile_string(struct jp_profile *profile, struct jp_span text)
{
    uint32_t string = jp_strings_intern(&profile->strings, text);
    jp_must(string != JP_NONE);
    return string;
}

uint32_t jp_profile_format(struct jp_profile *profile, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    jp_must(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    uint32_t string = jp_profile_string(profile, jp_span_of(text));
    free(text);
    return string;
}

uint32_t jp_profile_function(struct jp_profile *profile, struct jp_span name, struct jp_span module,
                             enum jp_kind kind)
{
    struct jp_function function = {jp_profile_string(profile, name),
                                   jp_profile_string(profile, module), kind};
    uint32_t index =
        jp_intern(&profile->function_index, (uint64_t)function.name << 32 | function.module, kind,
                  profile->functions.count);
    if (index == profile->functions.count)
        JP_PUSH(&profile->functions, function);
    return index;
}

static enum jp_activity activity_of(enum jp_kind kind, enum jp_activity of_caller)
{
    switch (kind) {
    case JP_KIND_GUEST:
        return JP_ACTIVITY_GUEST;
    case JP_KIND_STUB:
        return JP_ACTIVITY_HELPERS;
    case JP_KIND_DISPATCHER:
        return JP_ACTIVITY_DISPATCH;
    case JP_KIND_NATIVE:
        if (of_caller == JP_ACTIVITY_GUEST)
            return JP_ACTIVITY_HELPERS;
        return of_caller == JP_ACTIVITY_UNKNOWN ? JP_ACTIVITY_EMULATOR : of_caller;
    case JP_KIND_KERNEL:
        return JP_ACTIVITY_KERNEL;
    default:
        return JP_ACTIVITY_UNKNOWN;
    }
}

uint32_t jp_profile_node(struct jp_profile *profile, uint32_t parent, uint32_t place)
{
    uint32_t index = jp_intern(&profile->node_index, parent, place, profile->nodes.count);
    if (index < profile->nodes.count)
        return index;
    struct jp_node node = {.guest = JP_NONE, .activity = JP_ACTIVITY_EMULATOR};
    if (parent != JP_NONE)
        node = profile->nodes.items[parent];
    node.parent = parent;
    node.place = place;
    const struct jp_place *here = &profile->places.items[place];
    enum jp_kind kind = profile->functions.items[here->function].kind;
    if (kind == JP_KIND_GUEST)
        node.guest = index;
    node.is_cut |= kind == JP_KIND_CUT;
    /* A call on the guest's stack does not say what the host is doing meanwhile. */
    if (kind != JP_KIND_GUEST || here->block != JP_NONE)
        node.activity = activity_of(kind, node.activity);
    JP_PUSH(&profile->nodes, node);
    return index;
}

uint32_t jp_profile_symbolic_place(struct jp_profile *profile, const char *name, enum jp_kind kind)
{
    uint32_t function = jp_profile_function(profile, jp_span_of(name), (struct jp_span){0}, kind);
    JP_PUSH(&profile->places, (struct jp_place){.function = function, .block = JP_NONE});
    return (uint32_t)profile->places.count - 1;
}

void jp_profile_add_note(struct jp_profile *profile, uint32_t note)
{
    if (jp_intern(&profile->note_index, note, 0, profile->notes.count) == profile->notes.count)
        JP_PUSH(&profile->notes, note);
}

struct jp_block *jp_block_new(const struct jp_code *code)
{
    struct jp_code copy = *code;
    if (copy.bytes.size > JP_LISTING_LIMIT)
        copy.bytes.size = 0;
    if (copy.guest_bytes.size > JP_LISTING_LIMIT)
        copy.guest_bytes.size = 0;
    struct jp_span *spans[] = {&copy.name,       &copy.module,      &copy.bytes,     &copy.lines,
                               &copy.guest_rows, &copy.guest_bytes, &copy.guest_arch};
    size_t size = sizeof(struct jp_block);
    for (size_t i = 0; i < JP_LENGTH(spans); i++)
        size += spans[i]->size;
    struct jp_block *block = malloc(size);
    jp_must(block);
    char *next = (char *)(block + 1);
    for (size_t i = 0; i < JP_LENGTH(spans); i++) {
        spans[i]->data = spans[i]->size ? memcpy(next, spans[i]->data, spans[i]->size) : NULL;
        next += spans[i]->size;
    }
    copy.frames = copy.eh_frame = (struct jp_span){0};
    *block = (struct jp_block){.code = copy, .function = JP_NONE};
    return block;
}

uint32_t jp_sample_guest(const struct jp_profile *profile, const struct jp_profile_sample *sample)
{
    const struct jp_node *node = &profile->nodes.items[sample->stack];
    if (node->guest == JP_NONE || sample->activity == JP_ACTIVITY_COMPILING ||
        sample->activity == JP_ACTIVITY_DISPATCH)
        return JP_NONE;
    /* A call on the guest's stack is in progress, but is not what runs. */
    bool is_running = jp_node_place(profile, node->guest)->block != JP_NONE ||
                      sample->flags & JP_SAMPLE_INTERPRETING;
    return is_running ? node->guest : JP_NONE;
}

uint64_t *jp_profile_node_weights(const struct jp_profile *profile, uint32_t counter)
{
    uint64_t *weights = jp_alloc(profile->nodes.count, sizeof *weights);
    JP_EACH (sample, &profile->samples)
        if (sample->counter == counter)
            weights[sample->stack] += sample->weight;
    return weights;
}

void jp_profile_free(struct jp_profile *profile)
{
    jp_strings_free(&profile->strings);
    JP_EACH (block, &profile->blocks)
        free(*block);
    free(profile->functions.items);
    free(profile->blocks.items);
    free(profile->places.items);
    free(profile->nodes.items);
    free(profile->threads.items);
    free(profile->samples.items);
    free(profile->counters.items);
    free(profile->marks.items);
    free(profile->runs.items);
    free(profile->notes.items);
    free(profile->census.recompiled.items);
    jp_guest_names_free(profile->guest_names);
    jp_table_free(&profile->function_index);
    jp_table_free(&profile->node_index);
    jp_table_free(&profile->note_index);
    *profile = (struct jp_profile){0};
}
