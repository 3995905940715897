#include "profile/trace.h"

#include <math.h>

/* The stacks of a process have one root for as long as its addresses keep their mappings. */
struct epoch {
    uint32_t root; /* and the next node is the root of its cut stacks; JP_NONE to start anew */
    uint32_t replacements;
    bool has_unmapped_site;
};

#define RECENT_THREADS 16

struct sampled_thread {
    const struct jp_process *process; /* NULL: none */
    uint32_t tid, thread;
};

/* Turns samples of one period into samples of a shorter one, and carries the fractions over. */
struct rate {
    uint64_t period;
    double owed;
};

struct jp_trace_scratch {
    struct sampled_thread recent[RECENT_THREADS]; /* forgotten when any thread starts */
    JP_ARRAY(struct epoch) epochs;                /* by process */
    struct jp_table sites, nodes, guest_nodes, joins;
    struct jp_table threads;             /* by tid */
    uint32_t counters[JP_COUNTER_LIMIT]; /* the profile's, plus one, for each of the input's */
    struct rate rates[JP_COUNTER_LIMIT]; /* of the input's counters */
    uint64_t first_time, last_time;
    bool is_unfinished;
    /* The last stack, outermost first. The next one mostly begins the same. */
    uint32_t last_root, last_depth;
    uint64_t last_addresses[JP_STACK_LIMIT];
    uint32_t last_nodes[JP_STACK_LIMIT];
};

static struct jp_process *process_of(struct jp_trace *trace, const struct jp_event *event)
{
    struct jp_process *process = jp_processes_apply(&trace->processes, event);
    jp_must(process);
    while (trace->scratch->epochs.count < trace->processes.all.count)
        JP_PUSH(&trace->scratch->epochs, (struct epoch){.root = JP_NONE});
    return process;
}

static uint32_t add_thread(struct jp_trace *trace, const struct jp_event *event, uint32_t name)
{
    struct jp_profile *profile = trace->profile;
    uint32_t index = (uint32_t)profile->threads.count;
    JP_PUSH(&profile->threads,
            (struct jp_thread){event->pid, event->tid, name, (uint32_t)profile->runs.count - 1});
    jp_must(jp_table_set(&trace->scratch->threads, event->tid, 0, index));
    return index;
}

static uint32_t thread_of(struct jp_trace *trace, const struct jp_event *event)
{
    uint32_t index = jp_table_get(&trace->scratch->threads, event->tid, 0);
    return index != JP_NONE ? index : add_thread(trace, event, 0);
}

static void name_thread(struct jp_trace *trace, const struct jp_event *event)
{
    struct jp_profile *profile = trace->profile;
    uint32_t name = jp_profile_string(profile, event->task.name);
    uint32_t parent = jp_table_get(&trace->scratch->threads, event->task.parent_tid, 0);
    if (!name && event->task.parent_tid) {
        add_thread(trace, event, parent == JP_NONE ? 0 : profile->threads.items[parent].name);
        return;
    }
    /* What a shell did is not the doing of the program that it becomes. */
    uint32_t thread =
        event->type == JP_EVENT_EXEC ? add_thread(trace, event, 0) : thread_of(trace, event);
    if (name)
        profile->threads.items[thread].name = name;
}

static uint32_t add_node(struct jp_trace *trace, const struct jp_process *process, uint32_t parent,
                         uint64_t address)
{
    struct jp_trace_scratch *scratch = trace->scratch;
    uint32_t node = jp_intern(&scratch->nodes, address, parent, trace->nodes.count);
    if (node < trace->nodes.count)
        return node;
    struct epoch *epoch = &scratch->epochs.items[process->index];
    uint32_t site = jp_intern(&scratch->sites, address, epoch->root, trace->sites.count);
    if (site == trace->sites.count) {
        JP_PUSH(&trace->sites,
                (struct jp_site){address, process, jp_process_mapping(process, address)});
        epoch->has_unmapped_site |= !JP_LAST(&trace->sites).mapping;
    }
    JP_PUSH(&trace->nodes, (struct jp_trace_node){parent, site});
    return node;
}

static uint32_t root_of(struct jp_trace *trace, const struct jp_process *process, bool cut)
{
    struct epoch *epoch = &trace->scratch->epochs.items[process->index];
    if (epoch->root == JP_NONE || epoch->replacements != process->replacements) {
        *epoch = (struct epoch){(uint32_t)trace->nodes.count, process->replacements, false};
        JP_PUSH(&trace->nodes, (struct jp_trace_node){JP_NONE, false});
        JP_PUSH(&trace->nodes, (struct jp_trace_node){JP_NONE, true});
    }
    return epoch->root + cut;
}

static uint32_t add_host_stack(struct jp_trace *trace, const struct jp_process *process,
                               const struct jp_sample *sample)
{
    struct jp_trace_scratch *scratch = trace->scratch;
    uint32_t node = root_of(trace, process, sample->flags & JP_SAMPLE_CUT);
    uint32_t shared = node == scratch->last_root ? scratch->last_depth : 0;
    scratch->last_root = node;
    scratch->last_depth = sample->depth;
    for (uint32_t level = 0; level < sample->depth; level++) {
        uint32_t index = sample->depth - 1 - level;
        uint64_t address = sample->frames[index] - (index > 0);
        if (level >= shared || address != scratch->last_addresses[level]) {
            shared = 0;
            scratch->last_addresses[level] = address;
            scratch->last_nodes[level] = add_node(trace, process, node, address);
        }
        node = scratch->last_nodes[level];
    }
    return node;
}

static uint32_t add_guest_node(struct jp_trace *trace, struct jp_guest_node node)
{
    uint32_t parent_key = node.parent != JP_NONE ? node.parent : node.thread | JP_JOINED;
    uint32_t index =
        jp_intern(&trace->scratch->guest_nodes, node.pc, parent_key, trace->guest_nodes.count);
    if (index == trace->guest_nodes.count)
        JP_PUSH(&trace->guest_nodes, node);
    return index;
}

static uint32_t add_join(struct jp_trace *trace, const struct jp_sample *sample, uint32_t host,
                         uint32_t thread)
{
    struct jp_join join = {host, JP_NONE, sample->guest_owner};
    for (uint32_t i = sample->guest_depth; i-- > 0;)
        join.guest = add_guest_node(
            trace, (struct jp_guest_node){sample->guest_frames[i], join.guest, thread});
    uint32_t index = jp_intern(&trace->scratch->joins, (uint64_t)host << 32 | join.guest,
                               join.owner, trace->joins.count);
    if (index == trace->joins.count)
        JP_PUSH(&trace->joins, join);
    return index | JP_JOINED;
}

static uint32_t convert_weight(struct rate *rate, uint32_t weight, uint64_t period)
{
    if (period == 0 || rate->period <= period)
        return weight;
    double whole;
    rate->owed = modf(rate->owed + weight * ((double)rate->period / (double)period), &whole);
    return (uint32_t)fmin(whole, UINT32_MAX);
}

/* A counter has the shortest period of its inputs, so that no sample counts for less than one. */
static void merge_period(struct jp_profile *profile, uint32_t index, uint64_t period)
{
    struct jp_profile_counter *counter = &profile->counters.items[index];
    if (counter->samples == 0 || counter->period == period) {
        counter->period = period;
        return;
    }
    bool are_known = counter->period && period;
    jp_profile_note(profile, "The inputs were sampled at different rates, and %s.",
                    are_known ? "a sample of a slower one counts as several"
                              : "every sample counts the same");
    if (are_known && period > counter->period)
        return;
    struct rate before = {.period = counter->period};
    counter->period = period;
    counter->samples = 0;
    JP_EACH (sample, &profile->samples) {
        if (sample->counter == index) {
            sample->weight = convert_weight(&before, sample->weight, period);
            counter->samples += sample->weight;
        }
    }
}

/* Counters of several inputs are one if they have one name. */
static struct jp_profile_counter *declare_counter(struct jp_trace *trace,
                                                  const struct jp_counter *given)
{
    struct jp_profile *profile = trace->profile;
    uint32_t name = jp_profile_string(profile, given->name), index = 0;
    while (index < profile->counters.count && profile->counters.items[index].name != name)
        index++;
    if (index == JP_COUNTER_LIMIT) {
        jp_profile_note(profile, "There are more than %d events; the last column holds the rest.",
                        JP_COUNTER_LIMIT);
        index--;
    }
    if (index == profile->counters.count)
        JP_PUSH(&profile->counters, (struct jp_profile_counter){.name = name,
                                                                .flags = given->flags,
                                                                .period = given->period});
    merge_period(profile, index, given->period);
    trace->scratch->counters[given->index] = index + 1;
    trace->scratch->rates[given->index] = (struct rate){.period = given->period};
    return &profile->counters.items[index];
}

static struct jp_profile_counter *counter_of(struct jp_trace *trace, uint32_t index)
{
    uint32_t known = trace->scratch->counters[index];
    return known ? &trace->profile->counters.items[known - 1]
                 : declare_counter(
                       trace, &(struct jp_counter){.index = index, .name = jp_span_of("samples")});
}

static void see_time(struct jp_trace *trace, uint64_t time)
{
    trace->scratch->first_time = JP_MIN(trace->scratch->first_time, time);
    trace->scratch->last_time = JP_MAX(trace->scratch->last_time, time);
}

/* Most samples come from one of the threads that were sampled just before. */
static const struct sampled_thread *find_sampled(struct jp_trace *trace,
                                                 const struct jp_event *event)
{
    struct sampled_thread *recent = &trace->scratch->recent[event->tid % RECENT_THREADS];
    if (!recent->process || recent->tid != event->tid || recent->process->pid != event->pid)
        *recent =
            (struct sampled_thread){process_of(trace, event), event->tid, thread_of(trace, event)};
    return recent;
}

static void add_sample(struct jp_trace *trace, const struct jp_event *event)
{
    const struct jp_sample *given = &event->sample;
    struct jp_profile_counter *counter = counter_of(trace, given->counter);
    const struct sampled_thread *sampled = find_sampled(trace, event);
    struct rate *rate = &trace->scratch->rates[given->counter];
    uint32_t periods = (uint32_t)JP_MIN(given->missed, UINT32_MAX - 1) + 1;
    struct jp_profile_sample sample = {
        .time = event->time,
        .stack = add_host_stack(trace, sampled->process, given),
        .thread = sampled->thread,
        .weight = convert_weight(rate, periods, counter->period),
        .counter = (uint8_t)(counter - trace->profile->counters.items),
        .flags = (uint8_t)given->flags,
    };
    if (given->guest_depth)
        sample.stack = add_join(trace, given, sample.stack, sample.thread);
    counter->samples += sample.weight;
    counter->taken++;
    counter->sampled += periods * (given->period ? given->period : rate->period);
    JP_PUSH(&trace->profile->samples, sample);
    see_time(trace, event->time);
}

static void add_mark(struct jp_trace *trace, const struct jp_event *event)
{
    if (event->mark.kind > JP_MARK_FLUSH)
        return;
    jp_marks_add(&trace->marks, trace->profile, event, thread_of(trace, event));
    see_time(trace, event->time);
}

/* Processes that sample themselves under one recorder each start a session; the first one speaks.
 */
static void start_session(struct jp_trace *trace, const struct jp_event *event)
{
    struct jp_profile *profile = trace->profile;
    struct jp_run *run = &JP_LAST(&profile->runs);
    trace->scratch->is_unfinished = true;
    see_time(trace, event->time);
    if (run->engine)
        return;
    run->engine = jp_profile_string(profile, event->session.engine);
    run->command = jp_profile_string(profile, event->session.command);
    run->machine = event->session.machine;
    run->wall_time = event->session.wall_time;
}

static void add_total(struct jp_trace *trace, const struct jp_total *total)
{
    struct jp_profile_counter *counter = counter_of(trace, total->counter);
    counter->counted += total->count;
    counter->enabled += total->enabled;
    counter->running += total->running;
}

static void add_mapping(struct jp_trace *trace, const struct jp_event *event)
{
    uint32_t process = process_of(trace, event)->index;
    struct epoch *epoch = &trace->scratch->epochs.items[process];
    if (epoch->has_unmapped_site)
        epoch->root = JP_NONE;
    jp_emit(trace->symbols, event);
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_trace *trace = JP_CONTAINER(sink, struct jp_trace, sink);
    switch (event->type) {
    case JP_EVENT_SAMPLE:
        add_sample(trace, event);
        break;
    case JP_EVENT_SESSION:
        start_session(trace, event);
        break;
    case JP_EVENT_END:
        trace->scratch->is_unfinished = false;
        see_time(trace, event->time);
        break;
    case JP_EVENT_COUNTER:
        declare_counter(trace, &event->counter);
        break;
    case JP_EVENT_TOTAL:
        add_total(trace, &event->total);
        break;
    case JP_EVENT_LOST:
        counter_of(trace, event->lost.counter)
            ->lost[event->lost.cause < JP_LOSS_KINDS ? event->lost.cause : 0] += event->lost.count;
        break;
    case JP_EVENT_NOTE:
        jp_profile_note(trace->profile, "%.*s", JP_SPAN_ARGS(event->note));
        break;
    case JP_EVENT_FORK:
    case JP_EVENT_EXEC:
    case JP_EVENT_THREAD:
        process_of(trace, event);
        name_thread(trace, event);
        memset(trace->scratch->recent, 0, sizeof trace->scratch->recent);
        break;
    case JP_EVENT_MAP:
        add_mapping(trace, event);
        break;
    case JP_EVENT_MARK:
        add_mark(trace, event);
        break;
    case JP_EVENT_LANDMARK:
        if (event->landmark.module.size)
            jp_must(jp_table_set(&trace->guest_modules, thread_of(trace, event), 0,
                                 jp_profile_string(trace->profile, event->landmark.module)));
        break;
    case JP_EVENT_SYMBOL:
    case JP_EVENT_GUEST_SYMBOL:
    case JP_EVENT_GUEST_FILE:
        jp_emit(trace->symbols, event);
        break;
    default:
        break;
    }
}

void jp_trace_begin(struct jp_trace *trace, struct jp_profile *profile, const char *path,
                    struct jp_sink *symbols)
{
    *trace = (struct jp_trace){.sink = {accept_event},
                               .profile = profile,
                               .symbols = symbols,
                               .first_sample = profile->samples.count,
                               .first_mark = profile->marks.count,
                               .first_thread = profile->threads.count,
                               .scratch = jp_alloc(1, sizeof *trace->scratch)};
    trace->scratch->first_time = UINT64_MAX;
    JP_PUSH(&profile->runs, (struct jp_run){.file = jp_profile_string(profile, jp_span_of(path))});
}

/* Samples and marks both start with their time. */
static int compare_times(const void *a, const void *b)
{
    return JP_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_by_time(void *items, size_t first, size_t count, size_t size)
{
    for (size_t i = first + 1; i < count; i++) {
        if (compare_times((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort((char *)items + first * size, count - first, size, compare_times);
            return;
        }
    }
}

static void free_scratch(struct jp_trace *trace)
{
    struct jp_trace_scratch *scratch = trace->scratch;
    if (!scratch)
        return;
    free(scratch->epochs.items);
    struct jp_table *tables[] = {&scratch->sites, &scratch->nodes, &scratch->guest_nodes,
                                 &scratch->joins, &scratch->threads};
    for (size_t i = 0; i < JP_LENGTH(tables); i++)
        jp_table_free(tables[i]);
    free(scratch);
    trace->scratch = NULL;
}

void jp_trace_end(struct jp_trace *trace)
{
    struct jp_profile *profile = trace->profile;
    sort_by_time(profile->samples.items, trace->first_sample, profile->samples.count,
                 sizeof *profile->samples.items);
    sort_by_time(profile->marks.items, trace->first_mark, profile->marks.count,
                 sizeof *profile->marks.items);
    struct jp_run *run = &JP_LAST(&profile->runs);
    run->origin = JP_MIN(trace->scratch->first_time, trace->scratch->last_time);
    run->duration = trace->scratch->last_time - run->origin;
    if (trace->scratch->is_unfinished)
        jp_profile_note(profile,
                        "%s has no end: its writer was killed or is still running, or the file was "
                        "cut. It is read as far as it goes.",
                        jp_profile_text(profile, run->file).data);
    free_scratch(trace);
}

void jp_trace_finish(struct jp_trace *trace)
{
    struct jp_profile *profile = trace->profile;
    jp_marks_charge(&trace->marks, profile, trace->first_sample);
    uint64_t origin = JP_LAST(&profile->runs).origin;
    for (size_t i = trace->first_sample; i < profile->samples.count; i++)
        profile->samples.items[i].time -= origin;
    for (size_t i = trace->first_mark; i < profile->marks.count; i++)
        profile->marks.items[i].time -= origin;
}

void jp_trace_free(struct jp_trace *trace)
{
    free_scratch(trace);
    jp_marks_free(&trace->marks);
    jp_processes_free(&trace->processes);
    free(trace->sites.items);
    free(trace->nodes.items);
    free(trace->guest_nodes.items);
    free(trace->joins.items);
    jp_table_free(&trace->guest_modules);
}
