/* pprof: one Profile message of profile.proto, gzipped. Every id is an index plus one. */
#include "view/export.h"

#include "profile/counters.h"
#include "view/caveats.h"
#include "view/gzip.h"
#include "view/text.h"

/* The numbers of the fields of each message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,

    VALUE_TYPE = 1,
    VALUE_UNIT = 2,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_TEXT = 2,

    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,

    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,

    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2
};

struct writer {
    const struct jp_profile *profile;
    struct jp_buffer message; /* the Profile */
    struct jp_buffer field;   /* one of its fields */
    struct jp_buffer inner;   /* a field of that */
    struct jp_strings strings;
    uint32_t *known_strings; /* by string of the profile; 0 until it is used */
    struct jp_table mappings, functions;
    bool *has_location; /* by place */
};

static void put_number(struct jp_buffer *out, unsigned field, uint64_t value)
{
    if (value) {
        jp_put_varint(out, field << 3 | WIRE_VARINT);
        jp_put_varint(out, value);
    }
}

static void put_bytes(struct jp_buffer *out, unsigned field, struct jp_span bytes)
{
    jp_put_varint(out, field << 3 | WIRE_BYTES);
    jp_put_varint(out, bytes.size);
    jp_put_span(out, bytes);
}

/* Empties `contents`, which must hold something. */
static void move_field(struct jp_buffer *out, unsigned field, struct jp_buffer *contents)
{
    jp_must(contents->data && !contents->failed);
    put_bytes(out, field, jp_buffer_span(contents));
    jp_buffer_clear(contents);
}

static uint32_t add_text(struct writer *writer, struct jp_span text)
{
    struct jp_buffer safe = {0};
    jp_put_printable(&safe, text);
    uint32_t id = jp_strings_intern(&writer->strings, jp_buffer_span(&safe));
    jp_must(id != JP_NONE);
    jp_buffer_free(&safe);
    return id;
}

static uint32_t add_word(struct writer *writer, const char *word)
{
    return add_text(writer, jp_span_of(word));
}

static uint32_t add_string(struct writer *writer, uint32_t string)
{
    if (string && !writer->known_strings[string])
        writer->known_strings[string] = add_text(writer, jp_profile_text(writer->profile, string));
    return writer->known_strings[string];
}

static uint32_t add_mapping(struct writer *writer, const struct jp_function *function)
{
    uint32_t name = add_string(writer, function->module);
    size_t count = writer->mappings.count;
    uint32_t index = jp_intern(&writer->mappings, name, name ? 0 : function->kind, count);
    if (index == count) {
        char *kind = jp_format("[%s]", jp_kind_name(function->kind));
        put_number(&writer->field, MAPPING_ID, index + 1);
        put_number(&writer->field, MAPPING_FILE, name ? name : add_word(writer, kind));
        /* So that no reader looks for a binary to take names from. */
        put_number(&writer->field, MAPPING_HAS_FUNCTIONS, true);
        move_field(&writer->message, PROFILE_MAPPING, &writer->field);
        free(kind);
    }
    return index + 1;
}

/* It has no system name, from which pprof would demangle a shorter one. */
static uint32_t add_function(struct writer *writer, const struct jp_place *place)
{
    size_t count = writer->functions.count;
    uint32_t index = jp_intern(&writer->functions, place->function, place->file, count);
    if (index == count) {
        uint32_t name = writer->profile->functions.items[place->function].name;
        put_number(&writer->field, FUNCTION_ID, index + 1);
        put_number(&writer->field, FUNCTION_NAME, add_string(writer, name));
        put_number(&writer->field, FUNCTION_FILE, add_string(writer, place->file));
        move_field(&writer->message, PROFILE_FUNCTION, &writer->field);
    }
    return index + 1;
}

static void add_location(struct writer *writer, uint32_t index)
{
    const struct jp_place *place = &writer->profile->places.items[index];
    uint32_t mapping = add_mapping(writer, &writer->profile->functions.items[place->function]);
    put_number(&writer->inner, LINE_FUNCTION, add_function(writer, place));
    put_number(&writer->inner, LINE_NUMBER, place->line);
    put_number(&writer->field, LOCATION_ID, index + 1);
    put_number(&writer->field, LOCATION_MAPPING, mapping);
    put_number(&writer->field, LOCATION_ADDRESS,
               place->has_guest_pc ? place->guest_pc : place->address);
    move_field(&writer->field, LOCATION_LINE, &writer->inner);
    move_field(&writer->message, PROFILE_LOCATION, &writer->field);
    writer->has_location[index] = true;
}

/* pprof's values are signed. */
static uint64_t amount_of(const struct jp_profile_counter *counter, uint64_t samples)
{
    return JP_MIN(jp_counter_amount(counter, samples), (uint64_t)INT64_MAX);
}

/* The names that Pyroscope and Parca know for time, unless they would not tell counters apart. */
static const char *type_of(const struct jp_profile *profile,
                           const struct jp_profile_counter *counter)
{
    size_t clocks = 0;
    JP_EACH (other, &profile->counters)
        clocks += other->flags & JP_COUNTER_TIME;
    if (counter->flags & JP_COUNTER_TIME && clocks == 1)
        return counter->flags & JP_COUNTER_WALL ? "wall" : "cpu";
    const char *name = jp_profile_text(profile, counter->name).data;
    return strcmp(name, "samples") == 0 ? "events" : name;
}

static void put_type(struct writer *writer, unsigned field, const char *type, bool is_time)
{
    put_number(&writer->field, VALUE_TYPE, add_word(writer, type));
    put_number(&writer->field, VALUE_UNIT, add_word(writer, is_time ? "nanoseconds" : "count"));
    move_field(&writer->message, field, &writer->field);
}

/* Each counter has two values: its samples, and what they stand for. */
static void put_types(struct writer *writer)
{
    const struct jp_profile *profile = writer->profile;
    if (profile->counters.count == 0)
        put_type(writer, PROFILE_SAMPLE_TYPE, "samples", false);
    for (uint32_t i = 0; i < profile->counters.count; i++) {
        const struct jp_profile_counter *counter = &profile->counters.items[i];
        const char *type = type_of(profile, counter);
        bool is_time = counter->flags & JP_COUNTER_TIME;
        char *samples = i ? jp_format("%s_samples", type) : jp_format("samples");
        put_type(writer, PROFILE_SAMPLE_TYPE, samples, false);
        put_type(writer, PROFILE_SAMPLE_TYPE, type, is_time);
        free(samples);
        if (i == 0) {
            put_type(writer, PROFILE_PERIOD_TYPE, type, is_time);
            put_number(&writer->message, PROFILE_PERIOD, amount_of(counter, 1));
            put_number(&writer->message, PROFILE_DEFAULT_TYPE,
                       add_word(writer, amount_of(counter, 1) ? type : "samples"));
        }
    }
}

/* Samples that differ in their times only. */
struct group {
    const struct jp_profile_sample *sample;
    uint64_t weight;
};

enum label {
    THREAD,
    ACTIVITY,
    TIER,
    LABELS
};

struct label_strings {
    uint32_t keys[LABELS];
    uint32_t activities[JP_ACTIVITIES];
};

static void put_labels(struct writer *writer, const struct label_strings *strings,
                       const struct jp_profile_sample *sample)
{
    const struct jp_profile *profile = writer->profile;
    uint32_t block = jp_node_place(profile, sample->stack)->block;
    const uint32_t texts[LABELS] = {
        [THREAD] = add_string(writer, profile->threads.items[sample->thread].name),
        [ACTIVITY] = strings->activities[sample->activity],
        [TIER] = block == JP_NONE ? 0 : add_string(writer, profile->blocks.items[block]->tier)};
    for (enum label label = 0; label < LABELS; label++) {
        if (texts[label]) {
            put_number(&writer->inner, LABEL_KEY, strings->keys[label]);
            put_number(&writer->inner, LABEL_TEXT, texts[label]);
            move_field(&writer->field, SAMPLE_LABEL, &writer->inner);
        }
    }
}

static void put_group(struct writer *writer, const struct label_strings *strings,
                      struct group group)
{
    const struct jp_profile *profile = writer->profile;
    const struct jp_node *nodes = profile->nodes.items;
    for (uint32_t node = group.sample->stack; node != JP_NONE; node = nodes[node].parent)
        if (!writer->has_location[nodes[node].place])
            add_location(writer, nodes[node].place);
    for (uint32_t node = group.sample->stack; node != JP_NONE; node = nodes[node].parent)
        jp_put_varint(&writer->inner, nodes[node].place + 1);
    move_field(&writer->field, SAMPLE_LOCATIONS, &writer->inner);

    for (uint32_t i = 0; i < profile->counters.count; i++) {
        uint64_t weight = i == group.sample->counter ? group.weight : 0;
        jp_put_varint(&writer->inner, weight);
        jp_put_varint(&writer->inner, amount_of(&profile->counters.items[i], weight));
    }
    move_field(&writer->field, SAMPLE_VALUES, &writer->inner);
    put_labels(writer, strings, group.sample);
    move_field(&writer->message, PROFILE_SAMPLE, &writer->field);
}

/* Readers take the first mapping for the program. */
static void add_main_mapping(struct writer *writer, uint32_t node)
{
    const struct jp_profile *profile = writer->profile;
    while (profile->nodes.items[node].parent != JP_NONE)
        node = profile->nodes.items[node].parent;
    add_mapping(writer, jp_node_function(profile, node));
}

static void put_samples(struct writer *writer)
{
    const struct jp_profile *profile = writer->profile;
    JP_ARRAY(struct group) groups = {0};
    struct jp_table index = {0};
    JP_EACH (sample, &profile->samples) {
        uint64_t key = (uint64_t)sample->stack << 32 | profile->threads.items[sample->thread].name;
        uint32_t group =
            jp_intern(&index, key, (uint32_t)sample->counter << 8 | sample->activity, groups.count);
        if (group < groups.count)
            groups.items[group].weight += sample->weight;
        else
            JP_PUSH(&groups, (struct group){sample, sample->weight});
    }
    struct label_strings strings = {.keys = {[THREAD] = add_word(writer, "thread"),
                                             [ACTIVITY] = add_word(writer, "activity"),
                                             [TIER] = add_word(writer, "tier")}};
    for (enum jp_activity activity = 0; activity < JP_ACTIVITIES; activity++)
        strings.activities[activity] = add_word(writer, jp_activity_name(activity));
    const struct group *heaviest = groups.items;
    JP_EACH (group, &groups)
        heaviest = group->weight > heaviest->weight ? group : heaviest;
    if (heaviest)
        add_main_mapping(writer, heaviest->sample->stack);
    JP_EACH (group, &groups)
        put_group(writer, &strings, *group);
    jp_table_free(&index);
    free(groups.items);
}

static void put_circumstances(struct writer *writer)
{
    const struct jp_profile *profile = writer->profile;
    uint64_t start = 0, duration = 0;
    JP_EACH (run, &profile->runs) {
        start = start && run->wall_time ? JP_MIN(start, run->wall_time) : start + run->wall_time;
        duration += run->duration;
    }
    put_number(&writer->message, PROFILE_TIME, start);
    put_number(&writer->message, PROFILE_DURATION, duration);

    struct jp_quality quality = jp_quality_of(profile);
    struct jp_caveats caveats;
    jp_caveats_make(&caveats, profile, &quality);
    JP_EACH (caveat, &caveats.list)
        put_number(&writer->message, PROFILE_COMMENT, add_word(writer, *caveat));
    jp_caveats_free(&caveats);
}

void jp_export_pprof(const struct jp_profile *profile, struct jp_buffer *out)
{
    struct writer writer = {
        .profile = profile,
        .known_strings = jp_alloc(profile->strings.texts.count + 1, sizeof(uint32_t)),
        .has_location = jp_alloc(profile->places.count, sizeof(bool)),
    };
    put_types(&writer);
    put_samples(&writer);
    put_circumstances(&writer);
    for (uint32_t i = 0; i <= writer.strings.texts.count; i++)
        put_bytes(&writer.message, PROFILE_STRING, jp_strings_get(&writer.strings, i));
    jp_must(!writer.message.failed);
    jp_put_gzip(out, jp_buffer_span(&writer.message));

    jp_buffer_free(&writer.message);
    jp_buffer_free(&writer.field);
    jp_buffer_free(&writer.inner);
    jp_strings_free(&writer.strings);
    jp_table_free(&writer.mappings);
    jp_table_free(&writer.functions);
    free(writer.known_strings);
    free(writer.has_location);
}
