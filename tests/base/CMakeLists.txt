jitprof_test(containers_test.c)
jitprof_test(text_test.c)
