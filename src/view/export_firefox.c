/* The Firefox Profiler's Gecko format, at version 24: the profiler upgrades old versions as it
 * loads them, and its own importer of perf's text makes this one. Each thread has its own tables,
 * whose rows are printed as they are found; times are in milliseconds. */
#include "view/export.h"

#include "base/clock.h"
#include "base/radix.h"
#include "profile/stutter.h"
#include "view/json.h"
#include "view/text.h"

#include <inttypes.h>

/* The format has no weights, and a browser holds no string above 512 MB. */
#define SAMPLE_LIMIT 20000000U

/* The first categories are the kinds of code, in the order of their enum. */
enum {
    CATEGORY_COMPILING = JP_KINDS,
    CATEGORY_WAITING,
    CATEGORY_FRAMES,
    CATEGORY_OTHER,
    CATEGORIES
};

/* The readers take the first grey category for the default. */
static const char *const categories[CATEGORIES][2] = {
    [JP_KIND_GUEST] = {"Guest", "green"},         [JP_KIND_STUB] = {"Stub", "lightblue"},
    [JP_KIND_DISPATCHER] = {"Dispatch", "blue"},  [JP_KIND_NATIVE] = {"Native", "yellow"},
    [JP_KIND_KERNEL] = {"Kernel", "purple"},      [JP_KIND_UNNAMED] = {"Unnamed", "brown"},
    [JP_KIND_AMBIGUOUS] = {"Ambiguous", "red"},   [JP_KIND_CUT] = {"Cut stack", "darkgray"},
    [CATEGORY_COMPILING] = {"Compile", "orange"}, [CATEGORY_WAITING] = {"Idle", "transparent"},
    [CATEGORY_FRAMES] = {"Frames", "magenta"},    [CATEGORY_OTHER] = {"Other", "grey"},
};

static const char fixed_meta[] =
    "\"version\":24,\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,"
    "\"gcpoison\":0,\"asyncstack\":0,\"presymbolicated\":true,"
    "\"markerSchema\":[{\"name\":\"jitprof\",\"tableLabel\":\"{marker.data.detail}\","
    "\"chartLabel\":\"{marker.data.detail}\","
    "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
    "\"data\":[{\"key\":\"detail\",\"label\":\"Detail\",\"format\":\"string\",\"searchable\":true}]"
    "}]";

enum table {
    FRAMES,
    STACKS,
    SAMPLES,
    MARKERS,
    TABLES
};

/* The name of each, and its columns. */
static const char *const schemas[TABLES][2] = {
    {"frameTable", "location relevantForJS innerWindowID implementation optimizations line column "
                   "category subcategory"},
    {"stackTable", "prefix frame"},
    {"samples", "stack time responsiveness"},
    {"markers", "name startTime endTime phase category data"},
};

/* A sample, a mark or a frame of the guest. */
struct entry {
    uint32_t thread;
    enum {
        ENTRY_SAMPLE,
        ENTRY_MARK,
        ENTRY_FRAME
    } type;
    const void *item;
};

struct writer {
    const struct jp_profile *profile;
    const struct jp_profile_counter *counter; /* NULL if there is none */
    struct jp_table subcategories;            /* from 1, by tier */
    json_t *tiers;                            /* their names */
};

struct thread {
    struct writer *writer;
    struct jp_buffer rows[TABLES]; /* each row starts with a comma */
    struct jp_strings strings;
    struct jp_table frames, stacks, stack_of_node;
    uint64_t last_time;
};

static int append_json(const char *bytes, size_t size, void *out)
{
    jp_put_bytes(out, bytes, size);
    return 0;
}

/* Frees the value. */
static void put_json(struct jp_buffer *out, json_t *value)
{
    jp_must(value && json_dump_callback(value, append_json, out,
                                        JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII) == 0);
    json_decref(value);
}

static json_t *printable(struct jp_span text)
{
    struct jp_buffer safe = {0};
    jp_put_printable(&safe, text);
    json_t *string = jp_json_text(jp_buffer_span(&safe));
    jp_buffer_free(&safe);
    return string;
}

static void put_time(struct jp_buffer *out, uint64_t nanoseconds)
{
    char digits[32], *at = digits + sizeof digits;
    for (int place = 0; nanoseconds || place <= 6; place++, nanoseconds /= 10) {
        if (place == 6)
            *--at = '.';
        *--at = (char)('0' + nanoseconds % 10);
    }
    jp_put_bytes(out, at, (size_t)(digits + sizeof digits - at));
}

static uint32_t add_string(struct thread *thread, struct jp_span text)
{
    uint32_t id = jp_strings_intern(&thread->strings, text);
    jp_must(id != JP_NONE);
    return id;
}

/* "NAME (in MODULE)". With that always at its end, no name is taken for that of a script. */
static uint32_t add_location(struct thread *thread, const struct jp_function *function)
{
    const struct jp_profile *profile = thread->writer->profile;
    struct jp_buffer text = {0};
    struct jp_span name = jp_profile_text(profile, function->name);
    /* It would be taken for an address that has no name yet. */
    jp_put_text(&text, jp_span_starts(name, "0x") ? "at " : "");
    jp_put_span(&text, name);
    jp_put_text(&text, " (in ");
    size_t module = text.size;
    jp_put_span(&text, function->module ? jp_profile_text(profile, function->module)
                                        : jp_span_of(jp_kind_name(function->kind)));
    for (size_t i = module; i < text.size; i++)
        if (text.data[i] == '(' || text.data[i] == ')')
            text.data[i] = text.data[i] == '(' ? '[' : ']';
    jp_put_text(&text, ")");
    jp_must(!text.failed);
    uint32_t id = add_string(thread, jp_buffer_span(&text));
    jp_buffer_free(&text);
    return id;
}

static uint32_t subcategory_of(struct writer *writer, const struct jp_place *place)
{
    const struct jp_profile *profile = writer->profile;
    uint32_t tier = place->block == JP_NONE ? 0 : profile->blocks.items[place->block]->tier;
    if (!tier)
        return 0;
    size_t count = json_array_size(writer->tiers);
    uint32_t index = jp_intern(&writer->subcategories, tier, 0, count);
    if (index == count)
        jp_json_append(writer->tiers, printable(jp_profile_text(profile, tier)));
    return index;
}

static uint32_t add_frame(struct thread *thread, const struct jp_place *place, uint32_t category)
{
    const struct jp_function *function = &thread->writer->profile->functions.items[place->function];
    uint32_t subcategory = category == JP_KIND_GUEST ? subcategory_of(thread->writer, place) : 0;
    size_t count = thread->frames.count;
    uint32_t frame = jp_intern(&thread->frames, (uint64_t)place->function << 32 | place->line,
                               subcategory * CATEGORIES + category, count);
    if (frame == count) {
        /* Guest frames are the ones that the profiler's "JavaScript" filter keeps. */
        jp_put_format(&thread->rows[FRAMES], ",[%u,%s,0,null,null,", add_location(thread, function),
                      function->kind == JP_KIND_GUEST ? "true" : "false");
        jp_put_format(&thread->rows[FRAMES], place->line ? "%u" : "null", place->line);
        jp_put_format(&thread->rows[FRAMES], ",null,%u,%u]", category, subcategory);
    }
    return frame;
}

/* `category` overrides the innermost frame's own, unless it is JP_NONE. */
static uint32_t add_stack(struct thread *thread, uint32_t node, uint32_t category)
{
    uint32_t stack = jp_table_get(&thread->stack_of_node, node, category);
    if (stack != JP_NONE)
        return stack;
    const struct jp_profile *profile = thread->writer->profile;
    uint32_t parent = profile->nodes.items[node].parent;
    uint32_t prefix = parent == JP_NONE ? JP_NONE : add_stack(thread, parent, JP_NONE);
    uint32_t frame =
        add_frame(thread, jp_node_place(profile, node),
                  category == JP_NONE ? jp_node_function(profile, node)->kind : category);
    size_t count = thread->stacks.count;
    stack = jp_intern(&thread->stacks, prefix, frame, count);
    if (stack == count && prefix == JP_NONE)
        jp_put_format(&thread->rows[STACKS], ",[null,%u]", frame);
    else if (stack == count)
        jp_put_format(&thread->rows[STACKS], ",[%u,%u]", prefix, frame);
    return jp_intern(&thread->stack_of_node, node, category, stack);
}

static uint64_t interval_of(const struct jp_profile_counter *counter)
{
    return counter && counter->flags & JP_COUNTER_TIME && counter->period ? counter->period
                                                                          : JP_MILLISECOND;
}

/* One that counts for missed periods too is repeated at their times. */
static void add_sample(struct thread *thread, const struct jp_profile_sample *sample)
{
    uint32_t category = sample->activity == JP_ACTIVITY_COMPILING ? CATEGORY_COMPILING
                        : sample->activity == JP_ACTIVITY_WAITING ? CATEGORY_WAITING
                                                                  : JP_NONE;
    uint32_t stack = add_stack(thread, sample->stack, category);
    uint64_t step = JP_MIN(interval_of(thread->writer->counter),
                           (sample->time - thread->last_time) / sample->weight);
    for (uint32_t left = sample->weight; left-- > 0;) {
        jp_put_format(&thread->rows[SAMPLES], ",[%u,", stack);
        put_time(&thread->rows[SAMPLES], sample->time - left * step);
        jp_put_text(&thread->rows[SAMPLES], ",0]");
    }
    thread->last_time = sample->time;
}

struct marker {
    const char *name;
    uint32_t category;
    uint64_t start, duration;
    struct jp_buffer detail; /* add_marker frees it */
};

static void add_marker(struct thread *thread, struct marker *marker)
{
    struct jp_buffer *out = &thread->rows[MARKERS];
    jp_put_format(out, ",[%u,", add_string(thread, jp_span_of(marker->name)));
    put_time(out, marker->start);
    jp_put_text(out, ",");
    put_time(out, jp_range_end(marker->start, marker->duration));
    jp_put_format(out, ",%d,%u,{\"type\":\"jitprof\",\"detail\":", marker->duration > 0,
                  marker->category);
    put_json(out, printable(jp_span_trim(jp_buffer_span(&marker->detail))));
    jp_put_text(out, "}]");
    jp_buffer_free(&marker->detail);
}

static void add_mark(struct thread *thread, const struct jp_profile_mark *mark)
{
    static const char *const names[] = {[JP_MARK_COMPILE] = "Compile",
                                        [JP_MARK_INVALIDATE] = "Invalidate",
                                        [JP_MARK_FLUSH] = "Flush"};
    struct marker marker = {names[mark->kind], CATEGORY_COMPILING, mark->time, mark->duration, {0}};
    if (mark->count > 1)
        jp_put_format(&marker.detail, "%u in a burst ", mark->count);
    else if (mark->guest_pc || mark->guest_size)
        jp_put_format(&marker.detail, "0x%" PRIx64 " ", mark->guest_pc);
    jp_put_span(&marker.detail, jp_profile_text(thread->writer->profile, mark->reason));
    add_marker(thread, &marker);
}

static void add_entry(struct thread *thread, const struct entry *entry)
{
    if (entry->type == ENTRY_SAMPLE) {
        add_sample(thread, entry->item);
    } else if (entry->type == ENTRY_MARK) {
        add_mark(thread, entry->item);
    } else {
        const struct jp_guest_frame *frame = entry->item;
        struct marker marker = {"Frame", CATEGORY_FRAMES, frame->start, frame->duration, {0}};
        jp_put_format(&marker.detail, "frame %" PRIu64, frame->number);
        add_marker(thread, &marker);
    }
}

/* Frees the thread. */
static void put_thread(struct jp_buffer *out, struct thread *thread, const struct jp_thread *who)
{
    const struct jp_profile *profile = thread->writer->profile;
    jp_put_text(out, "{\"name\":");
    put_json(out,
             printable(who->name ? jp_profile_text(profile, who->name) : jp_span_of("thread")));
    /* Ids may repeat from run to run; Linux's stay below 2^22. */
    uint64_t run = who->run * UINT64_C(10000000);
    jp_put_format(out,
                  ",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"processType\":\"default\","
                  "\"registerTime\":0,\"unregisterTime\":null,\"stringTable\":[",
                  run + who->pid, run + who->tid);
    for (uint32_t i = 0; i <= thread->strings.texts.count; i++) {
        jp_put_text(out, i ? "," : "");
        put_json(out, printable(jp_strings_get(&thread->strings, i)));
    }
    jp_put_text(out, "]");
    for (enum table table = 0; table < TABLES; table++) {
        jp_must(!thread->rows[table].failed);
        jp_put_format(out, ",\n\"%s\":{\"schema\":{", schemas[table][0]);
        struct jp_span columns = jp_span_of(schemas[table][1]);
        for (int i = 0; columns.size; i++) {
            struct jp_span column = jp_take_word(&columns);
            jp_put_format(out, "%s\"%.*s\":%d", i ? "," : "", JP_SPAN_ARGS(column), i);
        }
        jp_put_text(out, "},\"data\":[");
        jp_put_span(out, jp_span_after(jp_buffer_span(&thread->rows[table]), 1));
        jp_put_text(out, "]}");
        jp_buffer_free(&thread->rows[table]);
    }
    jp_put_text(out, "}");
    jp_strings_free(&thread->strings);
    jp_table_free(&thread->frames);
    jp_table_free(&thread->stacks);
    jp_table_free(&thread->stack_of_node);
}

static void put_threads(struct jp_buffer *out, struct writer *writer)
{
    const struct jp_profile *profile = writer->profile;
    struct jp_stutter stutter;
    jp_stutter_find(&stutter, profile, 0);
    JP_ARRAY(struct entry) entries = {0};
    JP_EACH (sample, &profile->samples)
        if (sample->counter == 0)
            JP_PUSH(&entries, (struct entry){sample->thread, ENTRY_SAMPLE, sample});
    JP_EACH (mark, &profile->marks)
        if (mark->kind != JP_MARK_FRAME)
            JP_PUSH(&entries, (struct entry){mark->thread, ENTRY_MARK, mark});
    JP_EACH (frame, &stutter.frames)
        JP_PUSH(&entries, (struct entry){frame->thread, ENTRY_FRAME, frame});
    jp_must(JP_RADIX_SORT(&entries, thread));

    for (size_t i = 0; i < entries.count;) {
        jp_put_text(out, i ? ",\n" : "");
        uint32_t index = entries.items[i].thread;
        struct thread thread = {.writer = writer};
        while (i < entries.count && entries.items[i].thread == index)
            add_entry(&thread, &entries.items[i++]);
        put_thread(out, &thread, &profile->threads.items[index]);
    }
    free(entries.items);
    free(stutter.frames.items);
}

static void put_meta(struct jp_buffer *out, const struct writer *writer)
{
    const struct jp_profile *profile = writer->profile;
    const struct jp_run *run = profile->runs.items;
    jp_put_format(out, "\"meta\":{%s,\"interval\":", fixed_meta);
    put_time(out, interval_of(writer->counter));
    jp_put_text(out, ",\"startTime\":");
    put_time(out, run->wall_time);
    jp_put_text(out, ",\"product\":");
    put_json(out, printable(jp_profile_text(profile, run->command ? run->command : run->file)));
    json_t *list = json_array();
    for (size_t i = 0; i < CATEGORIES; i++)
        jp_json_append(list, json_pack("{ss ss so}", "name", categories[i][0], "color",
                                       categories[i][1], "subcategories",
                                       i == JP_KIND_GUEST ? json_incref(writer->tiers)
                                                          : json_pack("[s]", "Other")));
    jp_put_text(out, ",\"categories\":");
    put_json(out, list);
    jp_put_text(out, "}");
}

int jp_export_firefox(const struct jp_profile *profile, struct jp_buffer *out,
                      struct jp_error *error)
{
    struct writer writer = {.profile = profile, .counter = profile->counters.items};
    if (writer.counter && writer.counter->samples > SAMPLE_LIMIT)
        return jp_fail(error, JITPROF_EINVAL,
                       "%s samples are more than the Firefox Profiler can load (%s); choose a "
                       "part with --from, --to or --thread",
                       jp_grouped(writer.counter->samples).text, jp_grouped(SAMPLE_LIMIT).text);
    writer.tiers = json_pack("[s]", "Other");
    jp_put_text(out, "{\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[\n");
    put_threads(out, &writer);
    jp_put_text(out, "],\n");
    put_meta(out, &writer);
    jp_put_text(out, "}\n");
    json_decref(writer.tiers);
    jp_table_free(&writer.subcategories);
    return 0;
}
