jitprof_test(help_test.c USES test_report)
jitprof_test(shells_test.c LABELS interop)
jitprof_test(files_test.c)
