add_library(test_warm_host STATIC host.c)
target_link_libraries(test_warm_host PUBLIC jp_warmstart test_support)

jitprof_test(offers_test.c USES test_warm_host)
jitprof_test(ranking_test.c USES test_warm_host)
jitprof_test(crash_test.c USES test_warm_host)
jitprof_test(saving_test.c USES test_warm_host)
jitprof_test(damage_test.c USES test_warm_host)
jitprof_test(threads_test.c USES test_warm_host LABELS threads)

jitprof_test(injection_test.c USES test_warm_host test_injector)

jitprof_test(fixtures_test.c USES test_warm_host)
jitprof_test(embedding_test.c LABELS native)
if(JITPROF_TOOL)
  jitprof_test(command_test.c USES test_warm_host test_report)
  jitprof_test(ryujinx_test.c USES test_warm_host)
  jitprof_test(from_test.c USES test_warm_host test_script)
endif()
