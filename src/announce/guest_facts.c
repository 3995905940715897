#include "announce/guest_facts.h"

#include "announce/outputs.h"

struct jp_guest_fact {
    uint64_t address, size; /* of a file: its base and mask */
    uint64_t time;          /* which decides among those that overlap */
    uint16_t name_size, module_size;
    bool is_file;
    char text[];
};

static bool keep_guest_fact(struct jp_guest_facts *facts, struct jp_symbol given, uint64_t time,
                            bool is_file)
{
    struct jp_guest_fact *fact = malloc(sizeof *fact + given.name.size + given.module.size);
    uint64_t key = jp_hash_mix(jp_hash(given.module), given.start);
    uint32_t subkey = is_file ? (uint32_t)jp_hash(given.name) | 1 : 0;
    uint32_t place = fact && JP_TRY_RESERVE(&facts->list, facts->list.count + 1)
                         ? jp_table_intern(&facts->places, key, subkey, (uint32_t)facts->list.count)
                         : JP_NONE;
    if (place == JP_NONE) {
        free(fact);
        return false;
    }
    *fact = (struct jp_guest_fact){
        given.start, given.size, time, (uint16_t)given.name.size, (uint16_t)given.module.size,
        is_file};
    memcpy(fact->text, given.name.data, given.name.size);
    if (given.module.size)
        memcpy(fact->text + given.name.size, given.module.data, given.module.size);
    if (place == facts->list.count)
        facts->list.count++;
    else
        free(facts->list.items[place]);
    facts->list.items[place] = fact;
    return true;
}

static void read_guest_fact(const struct jp_guest_fact *fact, struct jp_event *event)
{
    struct jp_span name = {fact->text, fact->name_size};
    struct jp_span module = {fact->text + fact->name_size, fact->module_size};
    event->type = fact->is_file ? JP_EVENT_GUEST_FILE : JP_EVENT_GUEST_SYMBOL;
    event->time = fact->time;
    if (fact->is_file)
        event->guest_file = (struct jp_guest_file){name, module, fact->address, fact->size};
    else
        event->symbol = (struct jp_symbol){
            .start = fact->address, .size = fact->size, .name = name, .module = module};
}

bool jp_guest_facts_keep(struct jp_guest_facts *facts, const struct jp_event *event)
{
    if (event->type == JP_EVENT_GUEST_SYMBOL)
        return keep_guest_fact(facts, event->symbol, event->time, false);
    const struct jp_guest_file *file = &event->guest_file;
    struct jp_symbol as_symbol = {
        .start = file->base, .size = file->mask, .name = file->path, .module = file->module};
    return keep_guest_fact(facts, as_symbol, event->time, true);
}

void jp_guest_facts_replay(struct jp_guest_facts *facts, uint32_t set, struct jp_event event)
{
    JP_EACH (fact, &facts->list) {
        read_guest_fact(*fact, &event);
        jp_outputs_accept(set, &event, 0);
    }
}

void jp_guest_facts_free(struct jp_guest_facts *facts)
{
    JP_EACH (fact, &facts->list)
        free(*fact);
    JP_ARRAY_FREE(&facts->list);
    jp_table_free(&facts->places);
}
