#include "view/annotation_view.h"

void jp_put_code_bytes(struct jp_buffer *out, struct jp_span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        jp_put_format(out, "%s%02x", i ? " " : "", (uint8_t)bytes.data[i]);
}

static void set_if_known(json_t *object, const char *key, struct jp_span text)
{
    if (text.size)
        jp_json_set_text(object, key, text);
}

static void set_heat(json_t *object, const struct jp_annotation_view *view,
                     const struct jp_heat *heat)
{
    json_t *self = json_array();
    json_t *calls = json_array();
    for (size_t i = 0; i < view->annotator->profile->counters.count; i++) {
        jp_json_append(self, json_integer((json_int_t)heat[i].self));
        jp_json_append(calls, json_integer((json_int_t)heat[i].calls));
    }
    jp_json_set(object, "self", self);
    jp_json_set(object, "calls", calls);
}

static void set_instruction(json_t *object, const struct jp_annotation_view *view,
                            const struct jp_listed *listed)
{
    struct jp_buffer bytes = {0};
    jp_put_code_bytes(&bytes, listed->bytes);
    set_if_known(object, "bytes", jp_buffer_span(&bytes));
    jp_buffer_free(&bytes);
    set_if_known(object, "text", listed->text);
    set_if_known(object, "callee", listed->callee);
    if (listed->line) {
        jp_json_set_text(object, "file", listed->file);
        jp_json_set_count(object, "line", listed->line);
        if (view->sources)
            set_if_known(object, "source",
                         jp_source_line(view->sources, listed->file, listed->line));
    }
    set_heat(object, view, listed->heat);
}

static json_t *step_json(const struct jp_annotation_view *view, const struct jp_listing *listing,
                         const struct jp_step *step)
{
    json_t *object = json_object();
    if (step->has_guest)
        jp_json_set(object, "guest_pc", jp_json_address(step->guest.address));
    set_if_known(object, "function", step->function);
    set_instruction(object, view, &step->guest);
    json_t *host = json_array();
    for (size_t i = 0; i < step->host_count; i++) {
        const struct jp_listed *listed = &listing->host.items[step->first_host + i];
        json_t *instruction = json_object();
        jp_json_set_count(instruction, "offset", listed->address);
        set_instruction(instruction, view, listed);
        jp_json_append(host, instruction);
    }
    jp_json_set(object, "host", host);
    return object;
}

static json_t *block_json(const struct jp_annotation_view *view, uint32_t index)
{
    const struct jp_profile *profile = view->annotator->profile;
    struct jp_listing listing;
    jp_listing_init(&listing, view->annotator, index);
    const struct jp_code *code = &listing.block->code;
    const struct jp_function *function = &profile->functions.items[listing.block->function];
    json_t *object = json_object();
    jp_json_set_text(object, "function", jp_profile_text(profile, function->name));
    jp_json_set(object, "kind", json_string(jp_kind_name(function->kind)));
    set_if_known(object, "name", code->name);
    set_if_known(object, "module", jp_profile_text(profile, function->module));
    set_if_known(object, "tier", jp_profile_text(profile, listing.block->tier));
    if (code->flags & JP_CODE_HAS_GUEST_PC)
        jp_json_set(object, "guest_pc", jp_json_address(code->guest_pc));
    jp_json_set(object, "start", jp_json_address(code->start));
    jp_json_set_count(object, "size", code->size);
    jp_json_set(object, "cold", json_boolean(code->flags & JP_CODE_COLD));
    jp_json_set_count(object, "copies", listing.copies);
    set_heat(object, view, listing.heat);
    json_t *steps = json_array();
    JP_EACH (step, &listing.steps)
        jp_json_append(steps, step_json(view, &listing, step));
    jp_json_set(object, "steps", steps);
    jp_listing_free(&listing);
    return object;
}

json_t *jp_annotation_json(const struct jp_annotation_view *view,
                           const struct jp_selection *selection)
{
    const struct jp_profile *profile = view->annotator->profile;
    json_t *document = json_object();
    jp_json_set_text(document, "name", selection->title);
    json_t *counters = json_array();
    json_t *samples = json_array();
    for (size_t i = 0; i < profile->counters.count; i++) {
        const struct jp_profile_counter *counter = &profile->counters.items[i];
        jp_json_append(counters, jp_json_text(jp_profile_text(profile, counter->name)));
        jp_json_append(samples, json_integer((json_int_t)counter->samples));
    }
    jp_json_set(document, "counters", counters);
    jp_json_set(document, "samples", samples);
    json_t *blocks = json_array();
    for (size_t i = 0; i < selection->blocks.count && (!view->limit || i < view->limit); i++)
        jp_json_append(blocks, block_json(view, selection->blocks.items[i].block));
    jp_json_set(document, "blocks", blocks);
    return document;
}
