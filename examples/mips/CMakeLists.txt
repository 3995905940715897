if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(STATUS "examples/mips is left out: it generates x86-64 code")
  return()
endif()
find_program(MIPS_CLANG clang REQUIRED)

# mips_guest(NAME) builds guests/NAME.elf in the build folder, from guests/NAME.c in this one.
function(mips_guest name)
  set(runtime "${PROJECT_SOURCE_DIR}/examples/mips/guests")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/guests/${name}.c")
  set(guest "${PROJECT_BINARY_DIR}/guests/${name}.elf")
  file(GLOB headers "${runtime}/*.h" "${runtime}/../abi.h" guests/*.h)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/guests")
  add_custom_command(
    OUTPUT "${guest}"
    COMMAND "${MIPS_CLANG}" --target=mipsel-linux-gnu -march=mips32 -msoft-float -mno-abicalls
            -fno-pic -G0 -ffreestanding -O2 -g -Wall -Wextra -Werror -I "${runtime}"
            -nostdlib -static -fuse-ld=lld -Wl,-e,start
            "${source}" "${runtime}/console.c" -o "${guest}"
    DEPENDS "${source}" "${runtime}/console.c" ${headers}
    VERBATIM)
  add_custom_target(guest_${name} DEPENDS "${guest}")
  add_dependencies(mips guest_${name})
endfunction()

# Like any other user of jitprof, the example sees only the public headers.
set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "")
add_library(mips_core STATIC cache.c decode.c display.c host.c interpreter.c loader.c machine.c
                             operations.c profiling.c recompiler.c stubs.c trace.c translate.c
                             warm_start.c x86.c)
target_link_libraries(mips_core PUBLIC jitprof::jitprof jitprof::warmstart)
set_target_properties(mips_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
jitprof_program(mips main.c options.c USES mips_core)

mips_guest(maze)
mips_guest(crowd)
