if(NOT JITPROF_TOOL)
  return()
endif()

# Each NAME_command.c defines jp_NAME_command, and that makes it a subcommand.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
set(commands ${sources})
list(FILTER commands INCLUDE REGEX "_command\\.c$")
list(TRANSFORM commands REPLACE "(.+)\\.c" "X(jp_\\1)")
list(JOIN commands " " commands)
file(CONFIGURE OUTPUT commands.h CONTENT "#define JP_COMMANDS(X) @commands@\n")

add_executable(jitprof ${sources})
target_include_directories(jitprof PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(jitprof PRIVATE jp_view jp_recorder jp_histogram pfm
                      "$<TARGET_NAME_IF_EXISTS:jp_warmstart>")
add_dependencies(jitprof jitprof-preload jitprof-vtune)
if(JITPROF_INSTALL)
  install(TARGETS jitprof)
endif()
