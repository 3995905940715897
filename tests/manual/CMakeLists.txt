jitprof_test(structure_test.c)
jitprof_test(samples_test.c LABELS native)
