#include "scenes.h"

#include "base/clock.h"
#include "mips/guests.h"

enum {
    MAIN = 0,
    PHYSICS = 0x100,
    RENDER = 0x110,
    READ_WORD = 0x200,
    MIX = 0x300
};

void script_emit_as(struct script *script, uint32_t pid, uint32_t tid, struct jp_event event)
{
    uint32_t usual = script->pid;
    script->pid = pid;
    event.tid = tid;
    script_emit(script, event);
    script->pid = usual;
}

struct jp_code game_code(uint64_t offset, uint64_t size, const char *name)
{
    return (struct jp_code){.start = ARENA + offset,
                            .size = size,
                            .name = jp_span_of(name),
                            .module = jp_span_of("game"),
                            .owner = 1};
}

static void mark(struct script *script, enum jp_mark_kind kind, const char *reason)
{
    struct jp_mark mark = {.kind = kind, .reason = jp_span_of(reason)};
    mark.duration = kind == JP_MARK_COMPILE ? 5 * JP_MILLISECOND : 0;
    script_emit(script, (struct jp_event){.type = JP_EVENT_MARK, .mark = mark});
}

static void add_misses(struct script *script, uint64_t count, uint64_t offset)
{
    script->sample.counter = 1;
    script_samples(script, count, ARENA + offset, ARENA + MAIN + 8);
    script->sample.counter = 0;
}

static void play_physics(struct script *script)
{
    struct jp_code entry = game_code(MAIN, 0x20, "main");
    struct jp_code physics = game_code(PHYSICS, 6, "physics");
    struct jp_code helper = game_code(READ_WORD, 0x20, "read_word");
    entry.tier = 1;
    physics.tier = 2;
    physics.bytes = jp_span_of("\x83\xc6\x04\xff\xd0\xc3"); /* add esi, 4; call rax; ret */
    helper.kind = JP_CODE_STUB;
    script_code(script, entry);
    script_code(script, physics);
    script_code(script, helper);
    mark(script, JP_MARK_FRAME, NULL);
    script_samples(script, 500, ARENA + PHYSICS, ARENA + MAIN + 8);
    const uint64_t frames[] = {ARENA + READ_WORD, ARENA + PHYSICS + 5, ARENA + MAIN + 8};
    for (int i = 0; i < 100; i++)
        script_emit(script, (struct jp_event){.type = JP_EVENT_SAMPLE,
                                              .sample = {.frames = frames, .depth = 3}});
    add_misses(script, 40, PHYSICS);
    mark(script, JP_MARK_FRAME, NULL);
}

static void play_render(struct script *script, uint64_t count)
{
    script_code(script, game_code(RENDER - 14, 0x40, "render"));
    script_code(script, game_code(MIX, 0x20, "mix"));
    script_samples(script, count, ARENA + RENDER, ARENA + MAIN + 8);
    add_misses(script, 10, RENDER);
    script_emit_as(script, 100, 101,
                   (struct jp_event){.type = JP_EVENT_THREAD, .task.name = jp_span_of("audio")});
    /* Each counts for two. */
    const uint64_t frames[] = {ARENA + MIX};
    for (int i = 0; i < 50; i++) {
        script->time += JP_MILLISECOND;
        script_emit_as(
            script, 100, 101,
            (struct jp_event){.type = JP_EVENT_SAMPLE, .sample = {frames, 1, .missed = 1}});
    }
    mark(script, JP_MARK_FRAME, NULL);
}

void write_game(const char *path, uint64_t render)
{
    struct script script;
    script_begin(&script, path, JP_MILLISECOND);
    script_emit(&script, (struct jp_event){.type = JP_EVENT_COUNTER,
                                           .counter = {1, jp_span_of("misses"), 1000, 0}});
    play_physics(&script);
    script.time = 750 * JP_MILLISECOND;
    mark(&script, JP_MARK_FLUSH, "cache full");
    mark(&script, JP_MARK_COMPILE, NULL);
    script.time = 800 * JP_MILLISECOND;
    play_render(&script, render);
    script_end(&script);
}

const char *const hostile_names[] = {
    "</script><img src=x onerror=alert(1)>\033]0;title\a",
    "<!--<script>\"'&amp;`${alert(1)}`@DATA@",
    "=HYPERLINK(\"x\",\"y\")",
    "+1",
    "@SUM(A1)",
    "two\nlines\r;and, a \"comma\"",
    "\033[2J\302\23331m\342\200\256reversed\342\200\254",
    "bad \xff\xfe bytes %s%n",
    "{lambda} (in paren) 12",
    "std::vector<int>::at(unsigned long)",
    "0x1234",
    "__proto__",
    NULL,
};

void write_hostile(const char *path)
{
    struct jp_span first = jp_span_of(hostile_names[0]);
    struct script script;
    script_begin(&script, path, JP_MILLISECOND);
    script_emit(&script, (struct jp_event){.type = JP_EVENT_THREAD, .task.name = first});
    script_emit(&script, (struct jp_event){.type = JP_EVENT_NOTE, .note = first});
    mark(&script, JP_MARK_FRAME, NULL);
    mark(&script, JP_MARK_FLUSH, hostile_names[0]);
    /* The name that starts with a brace comes first in a list of stacks. */
    for (uint64_t i = 0, count = JP_LENGTH(hostile_names) - 1; i < count; i++) {
        uint64_t index = (i + 8) % count;
        struct jp_code code = game_code(0x100 * index, 1, hostile_names[index]);
        code.module = first;
        code.bytes = jp_span_of("\xc3");
        script_code(&script, code);
        script_samples(&script, 10 * (index + 1), code.start, 0);
    }
    mark(&script, JP_MARK_FRAME, NULL);
    script_end(&script);
}

void record_maze(const char *path)
{
    need_program("mips");
    run_ok("jitprof record -o %s -- mips " GUEST("maze") " 900", path);
}

void need_node_packages(void)
{
    need_program("npm");
    run_ok("'" JP_SOURCE_DIR "/src/view/page/install-packages.sh' '" TESTS_VIEW "'");
}
