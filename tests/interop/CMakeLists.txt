jitprof_test(node_test.c USES test_report LABELS native)
jitprof_test(runtimes_test.c USES test_report LABELS interop)
jitprof_test(emulators_test.c USES test_report LABELS interop)
