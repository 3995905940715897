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
        .user_words = {{"--perf-basic-prof*"},
                       {"--perf-prof*"},
                       {"--perf-basic-prof*", "--perf-prof*", "--prof", "--prof-cpp", "--log",
                        "--log-all", "--log-code*", "--log-deopt", "--log-ic", "--log-maps*",
                        "--log-*-events"}},
        .litter = "isolate-0x*-#-v8.log",
        /* Where V8 cannot create that log, it writes it to standard output. */
        .uses_working_folder = true,
        .advice = "node named no code. It is asked to only where it can write to the working "
                  "directory; elsewhere, or to attach, start it with --perf-basic-prof "
                  "--no-logfile-per-isolate --logfile=/dev/null.",
    },
    {
        /* 3.12 knows only the first. From 3.13 on the second wins, and adds unwind records. */
        .programs = {"python3*", "libpython3*"},
        .settings = {{"PYTHONPERFSUPPORT", ON, JP_JOIN_NONE, "PYTHON_PERF_JIT_SUPPORT", MAP},
                     {"PYTHON_PERF_JIT_SUPPORT", ON, JP_JOIN_NONE, "PYTHONPERFSUPPORT", DUMP}},
        .user_words = {{"-*Xperf", "-*X perf"}, {"-*Xperf_jit", "-*X perf_jit"}},
        .name_prefix = "py::",
        .advice = "Python named no functions. That needs CPython 3.12 or later; to attach, start "
                  "it with -X perf_jit, or -X perf in 3.12.",
    },
    {
        /* Before Java 17 the option is unknown, and the JVM would refuse to start. */
        .programs = {"libjvm.so"},
        .settings = {{"JAVA_TOOL_OPTIONS",
                      "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                      "-XX:+DumpPerfMapAtExit",
                      JP_JOIN_OPTIONS, NULL, MAP}},
        .user_words = {{"*+DumpPerfMapAtExit"}},
        .advice = "Java named no code. From version 17 on it does so when it exits normally, and "
                  "on `jcmd PID Compiler.perfmap`, which must come before the recording ends.",
        .caveat =
            "Java's map does not show inlining: an inlined method's time is its caller's. To see "
            "each method, at a cost in speed, run with -XX:-Inline -XX:+PreserveFramePointer.",
    },
    {
        .programs = {"beam.smp", "beam.*.smp"},
        .settings = {{"ERL_AFLAGS", "+JPperf dump", JP_JOIN_OPTIONS, NULL, DUMP}},
        /* The launcher copies our option to the command line, so the user's is a second one. */
        .user_words = {{0}, {"?JPperf true", "?JPperf dump *JPperf dump"}},
        .caveat = "Erlang keeps no frame pointers by default, so callers are missing. To see them, "
                  "at a cost in speed, run with +JPperf true.",
        .advice = "Erlang named no code. To attach, start it with +JPperf true.",
    },
    {
        /* Twice, which tells our setting from one that a script makes later. */
        .programs = {"mono", "mono-*", "libmono*"},
        .settings = {{"MONO_ENV_OPTIONS", "--jitmap --jitmap", JP_JOIN_OPTIONS, NULL, MAP}},
        .user_words = {{"--jitmap"}},
        .advice = "Mono named no code. It does so when it exits by itself, which -d prevents; to "
                  "attach, start it with --jitmap.",
    },
    {
        /* It does not turn the JIT on. 16 is ZEND_JIT_DEBUG_PERF, added to the user's own bits. */
        .programs = {"php*", "opcache.so"},
        .settings = {{"PHP_INI_SCAN_DIR", NULL, JP_JOIN_FOLDERS, NULL, MAP}},
        .user_words = {{"*jit_debug=*"}},
        .advice = "PHP named no code, so its JIT may be off: see opcache.enable_cli and "
                  "opcache.jit_buffer_size. To attach, start it with opcache.jit_debug=16.",
        .settings_file = {"jitprof.ini", "opcache.jit_debug = ${opcache.jit_debug} | 16\n"},
    },
    {
        .programs = {"libcoreclr.so"},
        .settings = {{"DOTNET_PerfMapEnabled", ON, JP_JOIN_NONE, "COMPlus_PerfMapEnabled",
                      MAP | DUMP | LITTER}},
        .litter = "perfinfo-#.map",
        .advice = ".NET named no code. To attach, start it with DOTNET_PerfMapEnabled=1.",
        .caveat = ".NET does not show inlining: an inlined method's time is its caller's.",
    },
    {
        /* Dolphin takes the variable to mean that perf launched it, and writes to /tmp. dynarmic,
         * in any program, writes to the folder that it names. */
        .programs = {"dolphin-emu*"},
        .settings = {{"PERF_BUILDID_DIR", NULL, JP_JOIN_NONE, NULL, MAP}},
        .user_words = {{"*PerfMapDir=*"}},
        .advice =
            "Dolphin named no code. To attach, start it with -C Dolphin.Core.PerfMapDir=/tmp.",
        .caveat = "Dolphin's blocks follow calls into short functions, and its map does not say "
                  "where: their time is the caller's. To see each function, run with -C "
                  "Dolphin.Core.JITFollowBranch=False.",
    },
};

const size_t jp_runtime_count = JP_LENGTH(jp_runtimes);
