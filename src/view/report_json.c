#include "view/report.h"

#include "profile/counters.h"
#include "view/caveats.h"
#include "view/json.h"

static void set_string(json_t *object, const char *key, const struct jp_profile *profile,
                       uint32_t string)
{
    jp_json_set_text(object, key, jp_profile_text(profile, string));
}

static void add_quality(json_t *report, const struct jp_profile *profile)
{
    struct jp_quality quality = jp_quality_of(profile);
    jp_json_set_count(report, "samples", quality.samples);
    jp_json_set_count(report, "unnamed", quality.unnamed);
    jp_json_set_count(report, "ambiguous", quality.ambiguous);
    jp_json_set_count(report, "lost", quality.lost);
    jp_json_set_count(report, "cut_stacks", quality.cut_stacks);
    jp_json_set_count(report, "named_late", quality.late);
    json_t *overview = jp_json_add_object(report, "overview");
    for (enum jp_activity activity = 0; activity < JP_ACTIVITIES; activity++)
        jp_json_set_count(overview, jp_activity_name(activity), quality.activities[activity]);

    struct jp_caveats caveats;
    jp_caveats_make(&caveats, profile, &quality);
    json_t *notes = jp_json_add_array(report, "notes");
    JP_EACH (caveat, &caveats.list)
        jp_json_append(notes, jp_json_text(jp_span_of(*caveat)));
    jp_caveats_free(&caveats);
}

static void add_sources(json_t *report, const struct jp_profile *profile)
{
    json_t *runs = jp_json_add_array(report, "runs");
    JP_EACH (run, &profile->runs) {
        json_t *entry = jp_json_append_object(runs);
        set_string(entry, "file", profile, run->file);
        set_string(entry, "command", profile, run->command);
        set_string(entry, "engine", profile, run->engine);
        jp_json_set_count(entry, "duration_ns", run->duration);
    }
    json_t *events = jp_json_add_array(report, "events");
    JP_EACH (counter, &profile->counters) {
        json_t *entry = jp_json_append_object(events);
        set_string(entry, "name", profile, counter->name);
        jp_json_set_text(entry, "unit",
                         jp_span_of(counter->flags & JP_COUNTER_TIME ? "ns" : "count"));
        jp_json_set_count(entry, "period", counter->period);
        jp_json_set_count(entry, "samples", counter->samples);
        jp_json_set_count(entry, "sampled", counter->sampled);
        jp_json_set_count(entry, "counted",
                          jp_scaled_count(counter->counted, jp_counter_factor(counter)));
        jp_json_set(entry, "multiplexed", json_boolean(jp_counter_factor(counter) > 1));
        jp_json_set(entry, "scale", json_real(jp_counter_factor(counter)));
        jp_json_set_count(entry, "lost", counter->lost[JP_LOSS_OVERRUN]);
        jp_json_set(entry, "has_stacks", json_boolean(!(counter->flags & JP_COUNTER_NO_STACKS)));
        jp_json_set_count(entry, "achieved_hz", jp_achieved_rate(counter));
        jp_json_set(entry, "sees_kernel", json_boolean(counter->flags & JP_COUNTER_SEES_KERNEL));
    }
}

json_t *jp_profile_json(const struct jp_profile *profile)
{
    json_t *document = json_object();
    add_quality(document, profile);
    add_sources(document, profile);
    return document;
}

static void set_identity(json_t *entry, const struct jp_profile *profile,
                         struct jp_function function)
{
    set_string(entry, "name", profile, function.name);
    jp_json_set_text(entry, "kind", jp_span_of(jp_kind_name(function.kind)));
    if (function.module)
        set_string(entry, "module", profile, function.module);
}

static void set_counts(json_t *entry, struct jp_counts counts)
{
    jp_json_set_count(entry, "self", counts.self);
    jp_json_set_count(entry, "helpers", counts.helpers);
    jp_json_set_count(entry, "total", counts.total);
}

static void set_block(json_t *entry, const struct jp_profile *profile, const struct jp_block *block)
{
    set_string(entry, "function", profile, profile->functions.items[block->function].name);
    jp_json_set_count(entry, "size", block->code.size);
    if (block->tier)
        set_string(entry, "tier", profile, block->tier);
    if (block->code.flags & JP_CODE_HAS_GUEST_PC)
        jp_json_set(entry, "guest_pc", jp_json_address(block->code.guest_pc));
    if (block->compiles)
        jp_json_set_count(entry, "compiles", block->compiles);
}

static void add_rows(json_t *report, const struct jp_profile *profile, const struct jp_rows *rows)
{
    jp_json_set_text(report, "by", jp_grouping_name(rows->grouping));
    json_t *list = jp_json_add_array(report, "rows");
    JP_EACH (row, &rows->list) {
        json_t *entry = jp_json_append_object(list);
        set_identity(entry, profile, (struct jp_function){row->name, row->module, row->kind});
        set_counts(entry, row->counts[0]);
        if (row->expansion > 0)
            jp_json_set(entry, "bytes_per_instruction", json_real(row->expansion));
        if (rows->grouping == JP_BY_BLOCK && row->block != JP_NONE)
            set_block(entry, profile, profile->blocks.items[row->block]);
        json_t *events = profile->counters.count > 1 ? jp_json_add_array(entry, "events") : NULL;
        for (size_t i = 0; events && i < profile->counters.count; i++)
            set_counts(jp_json_append_object(events), row->counts[i]);
    }
}

static void add_tree(json_t *report, const struct jp_profile *profile,
                     const struct jp_report_options *options)
{
    struct jp_tree tree;
    jp_tree_make(&tree, profile, &options->tree);
    json_t *list = jp_json_add_array(report, "tree");
    JP_EACH (branch, &tree.branches) {
        json_t *entry = jp_json_append_object(list);
        jp_json_set_count(entry, "depth", branch->depth);
        set_identity(entry, profile, profile->functions.items[branch->function]);
        jp_json_set_count(entry, "self", branch->self);
        jp_json_set_count(entry, "total", branch->total);
    }
    free(tree.branches.items);
}

static void add_code(json_t *report, const struct jp_profile *profile, double expansion)
{
    const struct jp_census *census = &profile->census;
    json_t *code = jp_json_add_object(report, "code");
    jp_json_set_count(code, "blocks", census->blocks);
    jp_json_set_count(code, "bytes", census->bytes);
    jp_json_set_count(code, "never_sampled", census->blocks - census->sampled);
    jp_json_set_count(code, "recompiles", census->recompiles);
    if (expansion > 0)
        jp_json_set(code, "bytes_per_instruction", json_real(expansion));
    json_t *list = jp_json_add_array(code, "most_recompiled");
    JP_EACH (block, &census->recompiled) {
        json_t *entry = jp_json_append_object(list);
        set_string(entry, "name", profile, block->name);
        set_string(entry, "function", profile, block->function_name);
        jp_json_set(entry, "guest_pc", jp_json_address(block->guest_pc));
        jp_json_set_count(entry, "compiles", block->compiles);
    }
}

static void set_frame(json_t *entry, const struct jp_profile *profile,
                      const struct jp_guest_frame *frame)
{
    jp_json_set_count(entry, "frame", frame->number);
    jp_json_set_count(entry, "start_ns", frame->start);
    jp_json_set_count(entry, "duration_ns", frame->duration);
    jp_json_set_count(entry, "compile_ns", frame->compile_time);
    jp_json_set_count(entry, "compiles", frame->compiles);
    jp_json_set_count(entry, "flushes", frame->flushes);
    set_string(entry, "flush_reason", profile, frame->flush_reason);
    jp_json_set_count(entry, "invalidations", frame->invalidations);
    set_string(entry, "invalidation_reason", profile, frame->invalidation_reason);
}

static void add_frames(json_t *report, const struct jp_profile *profile)
{
    struct jp_stutter stutter;
    jp_stutter_find(&stutter, profile, JP_SLOWEST_FRAMES);
    if (stutter.frames.count == 0)
        return;
    json_t *frames = jp_json_add_object(report, "frames");
    jp_json_set_count(frames, "count", stutter.frames.count);
    jp_json_set_count(frames, "median_ns", stutter.median);
    jp_json_set_count(frames, "p99_ns", stutter.percentile_99);
    json_t *list = jp_json_add_array(frames, "slowest");
    for (size_t i = 0; i < stutter.explained; i++) {
        json_t *entry = jp_json_append_object(list);
        set_frame(entry, profile, &stutter.frames.items[i]);
        char *cause = jp_frame_cause(profile, &stutter.frames.items[i]);
        jp_json_set_text(entry, "cause", jp_span_of(cause));
        free(cause);
        if (stutter.has_several_processes) {
            char *origin = jp_frame_origin(profile, &stutter.frames.items[i]);
            jp_json_set_text(entry, "in", jp_span_of(origin));
            free(origin);
        }
    }
    free(stutter.frames.items);
}

json_t *jp_report_json(struct jp_profile *profile, const struct jp_report_options *options)
{
    struct jp_rows rows;
    jp_rows_make(&rows, profile, options->grouping);
    json_t *report = jp_profile_json(profile);
    add_code(report, profile, rows.expansion);
    add_frames(report, profile);
    add_rows(report, profile, &rows);
    if (options->as_tree)
        add_tree(report, profile, options);
    jp_rows_free(&rows);
    return report;
}
