if(NOT JITPROF_TOOL)
  return()
endif()

jitprof_test(faults_test.c SOURCES sweep.c USES test_injector jitprof::jitprof jitprof::warmstart)
target_compile_definitions(test_hardening_faults PRIVATE
                           MOCK_COLLECTOR="$<TARGET_FILE:announce_mock_collector>")
add_dependencies(test_hardening_faults announce_mock_collector)

# Only in a static zlib do the allocations go through the injector.
find_library(JITPROF_STATIC_ZLIB libz.a)
if(JITPROF_STATIC_ZLIB)
  target_link_options(test_hardening_faults PRIVATE
                      "LINKER:--whole-archive,${JITPROF_STATIC_ZLIB},--no-whole-archive")
endif()

# A sanitizer needs far more address space than the caps allow.
jitprof_test(limits_test.c USES test_timeline jp_warmstart jp_library LABELS native)
