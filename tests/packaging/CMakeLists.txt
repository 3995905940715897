jitprof_test(install_test.c USES test_report LABELS interop)
jitprof_test(libraries_test.c LABELS interop)
