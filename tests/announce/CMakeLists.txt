add_library(announce_fixture STATIC fixture.c)
target_link_libraries(announce_fixture PUBLIC test_support jitprof::jitprof)

jitprof_test(calls_test.c USES announce_fixture)
jitprof_test(settings_test.c USES announce_fixture)
jitprof_test(files_test.c USES announce_fixture)
jitprof_test(memory_test.c USES announce_fixture LABELS native)
jitprof_test(threads_test.c USES announce_fixture LABELS threads)
add_dependencies(test_announce_threads jitprof_shared)
