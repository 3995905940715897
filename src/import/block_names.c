#include "import/block_names.h"

/* Ends the name of a small block that comes before each of Erlang's functions. */
#define ERLANG_PROLOGUE "-CodeInfoPrologue"

/* Splits `*text` at its last `separator`, and returns what follows that; empty if it has none. */
static struct jp_span take_last(struct jp_span *text, char separator)
{
    const char *found = text->size ? memrchr(text->data, separator, text->size) : NULL;
    if (!found)
        return (struct jp_span){0};
    struct jp_span last = jp_span_after(*text, (size_t)(found - text->data) + 1);
    text->size -= last.size + 1;
    return last;
}

static bool set_guest_pc(struct jp_block_facts *facts, struct jp_span digits)
{
    uint64_t pc;
    if (digits.size < 8 || digits.size > 16 || !jp_take_hex(&digits, &pc) || digits.size)
        return false;
    facts->has_guest_pc = true;
    facts->guest_pc = pc;
    facts->kind = JP_CODE_GUEST;
    return true;
}

/* JIT_PPC_00003120, or JIT_PPC_physics_60_00003120: the symbol may hold underscores itself. */
static void read_dolphin(struct jp_span rest, struct jp_block_facts *facts)
{
    struct jp_span symbol = rest;
    if (set_guest_pc(facts, take_last(&symbol, '_')))
        facts->function = symbol;
    else
        set_guest_pc(facts, rest);
}

/* a32_a00001000_le_fpcr00000000 (t for Thumb), or a64_0000000000001000_fpcr00000000. */
static void read_dynarmic(struct jp_span rest, struct jp_block_facts *facts)
{
    struct jp_span place = jp_take_until(&rest, '_');
    if (set_guest_pc(facts, jp_span_after(place, place.size % 2)))
        facts->function = jp_span_head(facts->function, strlen("a32_") + place.size);
}

/* guest_00001000, as our library names a block that has no name and no prefix. */
static void read_guest_pc(struct jp_span rest, struct jp_block_facts *facts)
{
    set_guest_pc(facts, rest);
}

static void read_qemu(struct jp_span rest, struct jp_block_facts *facts)
{
    facts->has_guest_pc = jp_take_hex(&rest, &facts->guest_pc);
}

/* Removes ":12" from the end of `*text`, and returns the number; 0 if there is none. */
static uint32_t take_last_number(struct jp_span *text)
{
    struct jp_span rest = *text, digits = take_last(&rest, ':');
    uint64_t number;
    if (!jp_take_decimal(&digits, &number) || digits.size)
        return 0;
    *text = rest;
    return (uint32_t)number;
}

/* JS:*name /path/file.js:12:34, where the mark is the tier and the name may be empty. Node 18 gives
 * no column. */
static void read_v8(struct jp_span rest, struct jp_block_facts *facts)
{
    static const char *const tiers[][2] = {
        {"~", "interpreted"}, {"^", "baseline"}, {"+", "maglev"}, {"*", "turbofan"}};
    for (size_t i = 0; i < JP_LENGTH(tiers) && !facts->tier.size; i++)
        if (jp_take_prefix(&rest, tiers[i][0]))
            facts->tier = jp_span_of(tiers[i][1]);
    jp_take_prefix(&rest, "'"); /* specialised to its context */
    facts->function = jp_span_trim(rest);

    uint32_t last = take_last_number(&rest), before = last ? take_last_number(&rest) : 0;
    if (!last)
        return;
    facts->line = before ? before : last;
    facts->column = before ? last : 0;
    /* Both a name ("get size") and a path may hold spaces, but only a path starts with a slash. */
    const char *path = rest.size ? memmem(rest.data, rest.size, " /", 2) : NULL;
    facts->module =
        path ? jp_span_after(rest, (size_t)(path - rest.data) + 1) : take_last(&rest, ' ');
}

/* TRACE-1$function$line */
static void read_php_trace(struct jp_span rest, struct jp_block_facts *facts)
{
    jp_take_until(&rest, '$');
    if (take_last(&rest, '$').size && rest.size) {
        facts->function = rest;
        facts->tier = jp_span_of("trace");
    }
}

static void read_rest(struct jp_span rest, struct jp_block_facts *facts)
{
    facts->function = rest;
}

static void read_hotspot_interpreter(struct jp_span rest, struct jp_block_facts *facts)
{
    if (rest.size == 0)
        facts->kind = JP_CODE_STUB;
}

/* py::name:/path/file.py */
static void read_python(struct jp_span rest, struct jp_block_facts *facts)
{
    jp_take_until(&rest, ':');
    facts->module = rest;
}

#define PREFIX(text)           \
    {                          \
        text, sizeof(text) - 1 \
    }

/* The first that matches holds. */
static const struct dialect {
    struct jp_span prefix;
    enum jp_code_kind kind;
    void (*read)(struct jp_span rest, struct jp_block_facts *facts); /* optional */
} dialects[] = {
    {PREFIX("JIT_PPC_"), JP_CODE_GUEST, read_dolphin},
    {PREFIX("JIT_Loop"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("JIT_Dispatcher"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("JIT_"), JP_CODE_STUB, NULL},
    {PREFIX("VertexLoader"), JP_CODE_STUB, NULL},
    {PREFIX("dynarmic_dispatcher"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("a32_terminal_handler"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("a64_terminal_handler"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("a32_fast_dispatch"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("a64_fast_dispatch"), JP_CODE_DISPATCHER, NULL},
    {PREFIX("a32_"), JP_CODE_STUB, read_dynarmic},
    {PREFIX("a64_"), JP_CODE_STUB, read_dynarmic},
    {PREFIX("guest-"), JP_CODE_GUEST, read_qemu},
    {PREFIX("guest_"), JP_CODE_GUEST, read_guest_pc},
    {PREFIX("JS:"), JP_CODE_GUEST, read_v8},
    {PREFIX("LazyCompile:"), JP_CODE_GUEST, read_v8},
    {PREFIX("InterpretedFunction:"), JP_CODE_GUEST, read_v8},
    {PREFIX("Function:"), JP_CODE_GUEST, read_v8},
    {PREFIX("Script:"), JP_CODE_GUEST, read_v8},
    {PREFIX("Eval:"), JP_CODE_GUEST, read_v8},
    {PREFIX("Builtin:"), JP_CODE_STUB, NULL},
    {PREFIX("BytecodeHandler:"), JP_CODE_STUB, NULL},
    {PREFIX("TRACE-"), JP_CODE_GUEST, read_php_trace},
    {PREFIX("JIT$$"), JP_CODE_STUB, NULL},
    {PREFIX("JIT$"), JP_CODE_GUEST, read_rest},
    {PREFIX("py::"), JP_CODE_GUEST, read_python},
    {PREFIX("global::"), JP_CODE_STUB, NULL}, /* Erlang */
    {PREFIX("$global::"), JP_CODE_STUB, NULL},
    {PREFIX("$"), JP_CODE_GUEST, read_rest},
    {PREFIX("StubRoutines"), JP_CODE_STUB, NULL}, /* HotSpot */
    {PREFIX("I2C/C2I"), JP_CODE_STUB, NULL},
    {PREFIX("flush_icache_stub"), JP_CODE_STUB, NULL},
    {PREFIX("vtable "), JP_CODE_STUB, NULL},
    {PREFIX("itable "), JP_CODE_STUB, NULL},
    {PREFIX("Interpreter"), JP_CODE_GUEST, read_hotspot_interpreter},
    {PREFIX("stub<"), JP_CODE_STUB, NULL}, /* .NET */
};

/* EE_0010ABCD, as PCSX2 and our own perf maps have it. */
static void read_prefixed_pc(struct jp_span name, struct jp_block_facts *facts)
{
    struct jp_span digits = take_last(&name, '_');
    for (size_t i = 0; i < name.size; i++)
        if (!(name.data[i] >= 'A' && name.data[i] <= 'Z') &&
            !(name.data[i] >= '0' && name.data[i] <= '9'))
            return;
    if (name.size && set_guest_pc(facts, digits))
        facts->module = name;
}

/* .NET: void [assembly] Class::Method()[OptimizedTier1] */
static void read_trailing_tier(struct jp_span name, struct jp_block_facts *facts)
{
    struct jp_span tier = take_last(&name, '[');
    if (tier.size > 1 && jp_span_ends(name, ")")) {
        facts->function = name;
        facts->tier = jp_span_head(tier, tier.size - 1);
    }
}

/* The dialects whose prefix starts with a byte, as a set: every block's name comes this way. */
static uint64_t dialects_by_initial[UINT8_MAX + 1];

__attribute__((constructor)) static void index_dialects(void)
{
    _Static_assert(JP_LENGTH(dialects) <= 64, "each dialect needs a bit");
    for (size_t i = 0; i < JP_LENGTH(dialects); i++)
        dialects_by_initial[(uint8_t)dialects[i].prefix.data[0]] |= UINT64_C(1) << i;
}

static void read_name(struct jp_span name, struct jp_block_facts *facts)
{
    for (uint64_t rest = dialects_by_initial[(uint8_t)name.data[0]]; rest; rest &= rest - 1) {
        const struct dialect *dialect = &dialects[__builtin_ctzll(rest)];
        if (!jp_span_equal(jp_span_head(name, dialect->prefix.size), dialect->prefix))
            continue;
        facts->kind = dialect->kind;
        if (dialect->read)
            dialect->read(jp_span_after(name, dialect->prefix.size), facts);
        return;
    }
    if (jp_span_ends(name, "]"))
        read_trailing_tier(name, facts);
    else if (name.data[0] >= 'A' && name.data[0] <= 'Z')
        read_prefixed_pc(name, facts);
}

struct jp_block_facts jp_block_facts(const struct jp_code *code)
{
    struct jp_block_facts facts = {
        .function = code->name,
        .module = code->module,
        .kind = code->kind == JP_CODE_STUB || code->kind == JP_CODE_DISPATCHER ? code->kind
                                                                               : JP_CODE_GUEST,
        .has_guest_pc = code->flags & JP_CODE_HAS_GUEST_PC,
        .guest_pc = code->guest_pc,
    };
    if (code->source != JP_SOURCE_LIBRARY && code->name.size && !facts.has_guest_pc)
        read_name(code->name, &facts);
    if (jp_span_ends(facts.function, ERLANG_PROLOGUE))
        facts.function.size -= strlen(ERLANG_PROLOGUE);
    if (facts.function.size == 0)
        facts.function = code->name.size ? code->name : jp_span_of("[block without a name]");
    return facts;
}

bool jp_follows_flush(struct jp_span first_name)
{
    struct jp_code code = {.name = first_name, .source = JP_SOURCE_PERFMAP};
    return (jp_span_starts(first_name, "a32_") || jp_span_starts(first_name, "a64_")) &&
           jp_block_facts(&code).has_guest_pc;
}
