if(NOT JITPROF_TOOL)
  return()
endif()

# specimen(NAME option...) builds a small ELF file, whose path the targets have as SPECIMEN_NAME.
function(specimen name)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/specimen-${name}")
  add_custom_command(
    OUTPUT "${file}"
    COMMAND "${CMAKE_C_COMPILER}" -shared -fPIC -nostdlib -fno-stack-protector
            -fasynchronous-unwind-tables -Wl,-e,specimen_caller,--build-id,-z,noseparate-code,-z,norelro
            -ffile-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=. ${ARGN} specimen.c -o "${file}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS specimen.c
    VERBATIM)
  target_sources(fuzz_targets PRIVATE "${file}")
  target_compile_definitions(fuzz_targets PRIVATE SPECIMEN_${name}="${file}")
endfunction()

add_library(fuzz_targets STATIC target.c views.c code_files.c foreign.c guest_symbols.c recording.c
                                unwinding.c warm.c ../symbols/guest_fixtures.c)
target_link_libraries(fuzz_targets PUBLIC jp_view jp_library jp_warmstart test_import_writers
                      test_support)
# The seeds give the first fields of many events, in order.
target_compile_options(fuzz_targets PRIVATE -Wno-missing-field-initializers)
target_link_options(fuzz_targets INTERFACE LINKER:--wrap=open64,--wrap=openat64,--wrap=realloc)
specimen(INDEXED -O2 -gdwarf-5)
specimen(UNINDEXED -O0 -gdwarf-4 -Wl,--no-eh-frame-hdr)

jitprof_test(replay_test.c USES fuzz_targets)

if(JITPROF_SANITIZE MATCHES "fuzzer")
  jitprof_program(fuzzer libfuzzer.c USES fuzz_targets)
  # libFuzzer's main comes first, and takes the place of the tests' own.
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
endif()
