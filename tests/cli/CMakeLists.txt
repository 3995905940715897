jitprof_test(help_test.c USES test_report)
jitprof_test(shells_test.c LABELS interop)
