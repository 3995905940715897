#include "recorder/runtimes.h"

enum {
    MAP = 1 << JP_OUTPUT_MAP,
    DUMP = 1 << JP_OUTPUT_DUMP,
    LITTER = 1 << JP_OUTPUT_LITTER
};

/* "01" is 1 to the runtime, and tells our setting from one that a script makes later. */
#define ON "01"

/* No row may change an optimisation: no frame pointers, and no limit on inlining. */
const struct jp_runtime jp_runtimes[] = {
    {
        /* The jitdump has times and lines, but a killed node loses its end; the map is prompt. */
        .programs = {"node", "nodejs", "libnode.so*"},
        .settings = {{"NODE_OPTIONS",
                      "--perf-prof --perf-basic-prof --interpreted-frames-native-stack",
                      JP_JOIN_OPTIONS, NULL, MAP | DUMP | LITTER}},
        .user_words = {{"--perf-basic-prof"}, {"--perf-prof"}, {"--perf-", "--prof", "--log"}},
        .litter = "isolate-0x*-#-v8.log",
    },
    {
        /* 3.12 knows only the first. From 3.13 on the second wins, and adds unwind records. */
        .programs = {"python3*", "libpython3*"},
        .settings = {{"PYTHONPERFSUPPORT", ON, JP_JOIN_NONE, "PYTHON_PERF_JIT_SUPPORT", MAP},
                     {"PYTHON_PERF_JIT_SUPPORT", ON, JP_JOIN_NONE, "PYTHONPERFSUPPORT", DUMP}},
        .user_words = {{"-Xperf", "-X perf"}, {"-Xperf_jit", "-X perf_jit"}},
    },
    {
        /* Before Java 17 the option is unknown, and the JVM would refuse to start. */
        .programs = {"libjvm.so"},
        .settings = {{"JAVA_TOOL_OPTIONS",
                      "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                      "-XX:+DumpPerfMapAtExit",
                      JP_JOIN_OPTIONS, NULL, MAP}},
        .user_words = {{"DumpPerfMapAtExit"}},
        .caveat =
            "Java's map does not show inlining: an inlined method's time is its caller's. To see "
            "each method, at a cost in speed, run with -XX:-Inline -XX:+PreserveFramePointer.",
    },
    {
        .programs = {"beam.smp", "beam.*.smp"},
        .settings = {{"ERL_AFLAGS", "+JPperf dump", JP_JOIN_OPTIONS, NULL, DUMP}},
        .user_words = {{0}, {"JPperf true"}},
    },
    {
        /* Twice, which tells our setting from one that a script makes later. */
        .programs = {"mono", "mono-*", "libmono*"},
        .settings = {{"MONO_ENV_OPTIONS", "--jitmap --jitmap", JP_JOIN_OPTIONS, NULL, MAP}},
        .user_words = {{"--jitmap"}},
    },
    {
        /* It does not turn the JIT on. 16 is ZEND_JIT_DEBUG_PERF, added to the user's own bits. */
        .programs = {"php*", "opcache.so"},
        .settings = {{"PHP_INI_SCAN_DIR", NULL, JP_JOIN_FOLDERS, NULL, MAP}},
        .user_words = {{"jit_debug"}},
        .settings_file = {"jitprof.ini", "opcache.jit_debug = ${opcache.jit_debug} | 16\n"},
    },
    {
        .programs = {"libcoreclr.so"},
        .settings = {{"DOTNET_PerfMapEnabled", ON, JP_JOIN_NONE, "COMPlus_PerfMapEnabled",
                      MAP | DUMP | LITTER}},
        .litter = "perfinfo-#.map",
        .caveat = ".NET does not show inlining: an inlined method's time is its caller's.",
    },
    {
        /* Dolphin takes the variable to mean that perf launched it, and writes to /tmp. dynarmic,
         * in any program, writes to the folder that it names. */
        .programs = {"dolphin-emu*"},
        .settings = {{"PERF_BUILDID_DIR", NULL, JP_JOIN_NONE, NULL, MAP}},
        .user_words = {{"PerfMapDir"}},
        .caveat = "Dolphin's blocks follow calls into short functions, and its map does not say "
                  "where: their time is the caller's. To see each function, run with -C "
                  "Dolphin.Core.JITFollowBranch=False.",
    },
};

const size_t jp_runtime_count = JP_LENGTH(jp_runtimes);
