add_library(test_loops STATIC loops.c)
add_library(test_sets STATIC sets.c)
target_link_libraries(test_sets PUBLIC test_loops test_support jp_histogram jp_library)

# PAPI is loaded when it is wanted, and finds a function of ours in the program.
add_library(test_papi STATIC papi.c)
target_link_libraries(test_papi PUBLIC ${CMAKE_DL_LIBS})
target_link_options(test_papi INTERFACE -rdynamic)

jitprof_test(rules_test.c USES test_sets)
jitprof_test(names_test.c USES test_sets)
jitprof_test(sets_test.c USES test_sets LABELS threads)
jitprof_test(blocks_test.c USES test_sets LABELS threads)
jitprof_test(polling_test.c USES test_sets LABELS native)
jitprof_test(hazards_test.c USES test_sets LABELS native)
jitprof_test(papi_test.c USES test_sets test_papi LABELS interop native)

jitprof_program(histogram_workload workload.c USES test_loops jitprof_static)
add_dependencies(test_histogram_hazards histogram_workload noperf)

if(JITPROF_TOOL)
  jitprof_test(record_test.c USES test_report LABELS native)
  jitprof_test(views_test.c USES test_script)
  jitprof_test(manual_test.c LABELS native)
  foreach(name record views manual)
    add_dependencies(test_histogram_${name} jitprof histogram_workload histogram_example noperf)
  endforeach()
endif()
