add_library(test_script STATIC script.c)
target_link_libraries(test_script PUBLIC test_report jp_profile)
jitprof_test(resolve_test.c USES test_script)
jitprof_test(report_test.c USES test_script)
