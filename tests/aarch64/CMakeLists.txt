# Cross-builds the library for AArch64, and runs under qemu-user those of its tests that need no
# other program.
if(CMAKE_CROSSCOMPILING)
  add_library(cmocka INTERFACE)
  target_include_directories(cmocka INTERFACE stand_in)
  return()
endif()

add_test(NAME aarch64/cross_build_passes_under_qemu
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "${PROJECT_SOURCE_DIR}"
                 "${CMAKE_CURRENT_BINARY_DIR}/cross")
set_tests_properties(aarch64/cross_build_passes_under_qemu PROPERTIES
                     LABELS interop SKIP_RETURN_CODE 77 TIMEOUT 900)
