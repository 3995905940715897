add_library(test_assembler STATIC assembler.c)
add_library(test_walking STATIC walking.c)
target_link_libraries(test_walking PUBLIC test_assembler test_support jp_sample)

add_library(recurse_with_fp OBJECT recursion.c)
add_library(recurse_without_fp OBJECT recursion.c)
add_library(recurse_in_library MODULE recursion.c)
foreach(name recurse_with_fp recurse_without_fp recurse_in_library)
  target_compile_definitions(${name} PRIVATE RECURSE=${name})
  target_compile_options(${name} PRIVATE -fno-sanitize=all -fvisibility=default)
endforeach()
target_compile_options(recurse_without_fp PRIVATE -fomit-frame-pointer)
target_compile_options(recurse_with_fp PRIVATE -fno-omit-frame-pointer)
set_target_properties(recurse_in_library PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_library(test_recursion INTERFACE)
target_link_libraries(test_recursion INTERFACE ${CMAKE_DL_LIBS})
target_sources(test_recursion INTERFACE $<TARGET_OBJECTS:recurse_with_fp>
               $<TARGET_OBJECTS:recurse_without_fp>)
target_compile_definitions(test_recursion INTERFACE
                           LATE_LIBRARY="$<TARGET_FILE:recurse_in_library>")
add_dependencies(test_recursion recurse_in_library)

jitprof_test(generated_frames_test.c USES test_walking)
jitprof_test(guest_stack_test.c USES test_walking)
jitprof_test(native_frames_test.c USES test_walking test_recursion)
jitprof_test(unwind_table_test.c USES jp_sample test_recursion dw elf)

if(NOT JITPROF_TOOL)
  return()
endif()

enable_language(CXX)
jitprof_program(sample_workload workload.c workload_profiles.c workload_hazards.c
                workload_exceptions.cpp USES jitprof_static test_assembler test_recursion)
target_compile_options(sample_workload PRIVATE -fomit-frame-pointer)

add_library(test_sampled STATIC sampled.c)
target_link_libraries(test_sampled PUBLIC test_report jp_sample)
add_dependencies(test_sampled sample_workload jitprof jitprof-preload noperf)
jitprof_test(profiles_test.c USES test_sampled LABELS native)
jitprof_test(hazards_test.c USES test_sampled LABELS native)
target_compile_definitions(test_sample_hazards PRIVATE SAMPLE_ARCHIVE="$<TARGET_FILE:jp_sample>")
jitprof_test(manual_test.c USES test_sampled LABELS native)
add_dependencies(test_sample_manual sampler_example minimal)
jitprof_test(runtimes_test.c USES test_sampled LABELS interop native)
jitprof_test(sampler_test.c USES jp_library test_assembler LABELS threads)
jitprof_test(signal_engine_test.c USES jp_sample)
