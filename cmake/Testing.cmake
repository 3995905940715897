# The functions that the folders under tests/, examples/ and bench/ describe themselves with.

include_directories("${PROJECT_SOURCE_DIR}/tests")
add_compile_definitions(JP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" JP_BUILD_DIR="${PROJECT_BINARY_DIR}"
                        JP_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                        JP_LIB_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

# jitprof_test(FILE [USES target...] [LABELS label...] [SOURCES file...])
# Makes each TEST(name) in FILE a CTest test called FOLDER/FILE.name, run in a process of its own.
# Labels: `interop` runs in `./dev interop` and not in `./dev test`; `threads` runs under
# ThreadSanitizer too; `native` is left out under every sanitizer.
function(jitprof_test file)
  cmake_parse_arguments(ARG "" "" "USES;LABELS;SOURCES" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  cmake_path(GET file STEM stem)
  string(REGEX REPLACE "_test$" "" suite "${stem}")
  set(target test_${folder}_${suite})
  add_executable(${target} ${file} ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE test_support ${ARG_USES})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} cases REGEX "^TEST\\(")
  foreach(case IN LISTS cases)
    string(REGEX REPLACE "^TEST\\(([a-z0-9_]+)\\).*" "\\1" case "${case}")
    add_test(NAME ${folder}/${suite}.${case} COMMAND ${target} ${case})
    set_tests_properties(${folder}/${suite}.${case} PROPERTIES
                         SKIP_RETURN_CODE 77 TIMEOUT 300 LABELS "${ARG_LABELS}")
  endforeach()
endfunction()

# jitprof_program(NAME file... [USES target...])
# A program beside the tool, for a test or benchmark to run.
function(jitprof_program name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
endfunction()

# jitprof_bench(NAME file... [USES target...])
# A benchmark, which `./dev bench NAME` runs.
function(jitprof_bench name)
  jitprof_program(bench_${name} ${ARGN})
  target_link_libraries(bench_${name} PRIVATE benchmark_support)
endfunction()
