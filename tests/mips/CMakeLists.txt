if(NOT TARGET mips)
  return()
endif()
include_directories("${PROJECT_SOURCE_DIR}/examples")

foreach(guest faults followed instructions phases split stutter three_blocks)
  mips_guest(${guest})
endforeach()
jitprof_program(native_maze native_console.c "${PROJECT_SOURCE_DIR}/examples/mips/guests/maze.c")

jitprof_test(streams_test.c USES mips_core)
jitprof_test(emulator_test.c)
jitprof_test(qemu_test.c LABELS interop)
jitprof_test(warm_test.c)
