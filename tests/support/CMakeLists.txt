add_library(test_support STATIC test.c command.c conda.c manual.c)
target_link_libraries(test_support PUBLIC jp_must cmocka m)

if(JITPROF_TOOL)
  add_library(test_report STATIC report.c)
  target_link_libraries(test_report PUBLIC test_support jansson)
endif()
