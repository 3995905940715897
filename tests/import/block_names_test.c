/* What each runtime's names say. */
#include "import/block_names.h"

#include "support/test.h"

TEST(each_runtimes_names_are_understood)
{
    static const struct {
        const char *name, *function, *module, *tier;
        enum jp_code_kind kind;
        uint64_t guest_pc;
    } cases[] = {
        {"JIT_PPC_00003120", "JIT_PPC_00003120", "", "", JP_CODE_GUEST, 0x3120},
        {"JIT_PPC_physics_60_00003120", "physics_60", "", "", JP_CODE_GUEST, 0x3120},
        {"JIT_Loop", "JIT_Loop", "", "", JP_CODE_DISPATCHER, 0},
        {"a32_t00001002_le_fpcr00000000", "a32_t00001002", "", "", JP_CODE_GUEST, 0x1002},
        {"a32_read_memory_8", "a32_read_memory_8", "", "", JP_CODE_STUB, 0},
        {"guest-0x4005d0", "guest-0x4005d0", "", "", JP_CODE_GUEST, 0x4005d0},
        {"EE_0010ABCD", "EE_0010ABCD", "EE", "", JP_CODE_GUEST, 0x10abcd},
        {"JS:*get size /a b.js:2:15", "get size /a b.js:2:15", "/a b.js", "turbofan", JP_CODE_GUEST,
         0},
        {"LazyCompile:^f node:fs:12", "f node:fs:12", "node:fs", "baseline", JP_CODE_GUEST, 0},
        {"Builtin:ArrayPush", "Builtin:ArrayPush", "", "", JP_CODE_STUB, 0},
        {"py::main:/a.py", "py::main:/a.py", "/a.py", "", JP_CODE_GUEST, 0},
        {"TRACE-1$hot$2", "hot", "", "trace", JP_CODE_GUEST, 0},
        {"$lists:map/2", "lists:map/2", "", "", JP_CODE_GUEST, 0},
        {"lists:map/2-CodeInfoPrologue", "lists:map/2", "", "", JP_CODE_GUEST, 0},
        {"Interpreter", "Interpreter", "", "", JP_CODE_STUB, 0},
        {"Interpreter.step()", "Interpreter.step()", "", "", JP_CODE_GUEST, 0},
        {"void [a] B::C()[OptimizedTier1]", "void [a] B::C()", "", "OptimizedTier1", JP_CODE_GUEST,
         0},
        {"", "[block without a name]", "", "", JP_CODE_GUEST, 0},
    };
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        struct jp_block_facts facts = jp_block_facts(
            &(struct jp_code){.name = jp_span_of(cases[i].name), .source = JP_SOURCE_PERFMAP});
        assert_span(facts.function, cases[i].function);
        assert_span(facts.module, cases[i].module);
        assert_span(facts.tier, cases[i].tier);
        assert_int_equal(facts.kind, cases[i].kind);
        assert_int_equal(facts.has_guest_pc ? facts.guest_pc : 0, cases[i].guest_pc);
    }
}

TEST(names_from_the_library_are_taken_as_they_are)
{
    struct jp_block_facts facts = jp_block_facts(&(struct jp_code){.name = jp_span_of("JIT_Loop")});
    assert_int_equal(facts.kind, JP_CODE_GUEST);
}
