#include "profile/load.h"

#include "base/progress.h"
#include "profile/census.h"
#include "profile/guest_names.h"
#include "profile/resolve.h"

#include <sys/stat.h>

struct loader {
    struct jp_sink symbols, code, copy;
    struct jp_profile *profile;
    struct jp_trace trace;
    struct jp_native_names *natives;
    struct jp_claims *claims;
    struct jp_census_taker census;
    struct jp_inlining inlining;
    uint64_t ordinal; /* of the next CODE event */
    bool is_replay;
    struct jp_table detailed; /* the ordinals whose details a standalone recording keeps */
    struct jp_sink *standalone;
};

static void accept_symbols(struct jp_sink *sink, const struct jp_event *event)
{
    struct loader *loader = JP_CONTAINER(sink, struct loader, symbols);
    if (event->type == JP_EVENT_MAP || event->type == JP_EVENT_SYMBOL)
        jp_native_names_add(loader->natives, event);
    else
        jp_guest_names_add(loader->profile, event);
}

static void accept_code(struct jp_sink *sink, const struct jp_event *event)
{
    struct loader *loader = JP_CONTAINER(sink, struct loader, code);
    if (event->type == JP_EVENT_NOTE)
        jp_profile_note(loader->profile, "%.*s", JP_SPAN_ARGS(event->note));
    if (event->type == JP_EVENT_MARK && !loader->is_replay)
        jp_marks_revisit(&loader->trace.marks, loader->profile, loader->trace.first_sample, event);
    if (event->type == JP_EVENT_CODE && !loader->is_replay) {
        struct jp_block_facts facts = jp_block_facts(&event->code);
        jp_census_count(&loader->census, loader->profile, event, &facts);
        jp_inlining_learn(&loader->inlining, &event->code, &facts, loader->ordinal++);
    }
    jp_emit(jp_claims_sink(loader->claims), event);
}

static void accept_copy(struct jp_sink *sink, const struct jp_event *event)
{
    struct loader *loader = JP_CONTAINER(sink, struct loader, copy);
    /* Written afresh at the end, or of use to the stack walker only. */
    uint32_t dropped = JP_TYPE(JP_EVENT_NOTE) | JP_TYPE(JP_EVENT_SYMBOL) |
                       JP_TYPE(JP_EVENT_GUEST_SYMBOL) | JP_TYPE(JP_EVENT_GUEST_FILE) |
                       JP_TYPE(JP_EVENT_FRAMES);
    if (JP_TYPE(event->type) & dropped)
        return;
    if (event->type != JP_EVENT_CODE) {
        jp_emit(loader->standalone, event);
        return;
    }
    struct jp_event lean = *event;
    struct jp_code *code = &lean.code;
    code->frames = code->eh_frame = (struct jp_span){0};
    if (jp_table_get(&loader->detailed, loader->ordinal++, 0) == JP_NONE)
        code->bytes = code->lines = code->guest_rows = code->guest_bytes = code->guest_arch =
            (struct jp_span){0};
    jp_emit(loader->standalone, &lean);
}

static int read_input(struct jp_input *input, const char *step, uint32_t wanted,
                      struct jp_sink *sink, struct jp_error *error)
{
    struct stat status;
    jp_progress_step(step, fstat(input->fd, &status) == 0 ? (uint64_t)status.st_size : 0);
    return jp_input_read(input, wanted, sink, error);
}

static int write_standalone(struct loader *loader, struct jp_input *input, struct jp_error *error)
{
    const struct jp_profile *profile = loader->profile;
    JP_EACH (block, &profile->blocks)
        if (!(*block)->is_native && (*block)->run == profile->runs.count - 1)
            jp_intern(&loader->detailed, (*block)->ordinal, 0, 0);
    JP_EACH (function, &loader->inlining.functions)
        if (function->was_used)
            jp_intern(&loader->detailed, function->ordinal, 0, 0);
    loader->ordinal = 0;
    int status = read_input(input, "writing the recording", JP_ALL_TYPES, &loader->copy, error);
    jp_native_names_emit(loader->natives, loader->standalone);
    jp_guest_names_emit(profile, loader->standalone);
    JP_EACH (note, &profile->notes)
        jp_emit(loader->standalone,
                &(struct jp_event){.type = JP_EVENT_NOTE, .note = jp_profile_text(profile, *note)});
    return status;
}

static int read_code(struct loader *loader, struct jp_input *input, struct jp_error *error)
{
    loader->claims = jp_claims_new(&loader->trace);
    uint32_t marks = loader->trace.marks.has_compiles ? JP_TYPE(JP_EVENT_MARK) : 0;
    int status =
        read_input(input, "reading generated code", JP_CODE_TYPES | marks, &loader->code, error);
    loader->is_replay = status == 0 && jp_claims_need_replay(loader->claims);
    return loader->is_replay
               ? read_input(input, "following moved code", JP_CODE_TYPES, &loader->code, error)
               : status;
}

static int load(struct loader *loader, struct jp_input *input,
                const struct jp_load_options *options, struct jp_error *error)
{
    int status = read_input(input, "reading samples", ~JP_CODE_TYPES, &loader->trace.sink, error);
    jp_trace_end(&loader->trace);
    jp_progress_step("reading native symbols", 0);
    if (status == 0)
        status = jp_native_names_complete(loader->natives, &loader->trace, input->is_named, options,
                                          error);
    if (status == 0)
        status = read_code(loader, input, error);
    if (status)
        return status;

    jp_progress_step("naming samples", 0);
    size_t first_block = loader->profile->blocks.count;
    struct jp_places places = {.trace = &loader->trace,
                               .claims = loader->claims,
                               .natives = loader->natives,
                               .inlining = &loader->inlining};
    jp_resolve_samples(&places);
    jp_places_free(&places);
    jp_trace_finish(&loader->trace);
    jp_census_finish(&loader->census, loader->profile, first_block);
    return loader->standalone ? write_standalone(loader, input, error) : 0;
}

int jp_profile_add(struct jp_profile *profile, struct jp_input *input,
                   const struct jp_load_options *options, struct jp_error *error)
{
    struct loader loader = {.symbols = {accept_symbols},
                            .code = {accept_code},
                            .copy = {accept_copy},
                            .profile = profile,
                            .natives = jp_native_names_new(profile),
                            .standalone = options->standalone};
    jp_trace_begin(&loader.trace, profile, input->path, &loader.symbols);
    struct jp_load_options own = *options;
    own.trusts_held_only = input->binaries;
    own.binaries = input->binaries ? input->binaries : options->binaries;
    int status = load(&loader, input, &own, error);
    if (loader.claims)
        jp_claims_free(loader.claims);
    jp_native_names_free(loader.natives);
    jp_census_free(&loader.census);
    jp_inlining_free(&loader.inlining);
    jp_table_free(&loader.detailed);
    jp_trace_free(&loader.trace);
    return status;
}
