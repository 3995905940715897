# libjitprof, and the collector for programs that speak only Intel's API.

set(headers common.h disabled.h frames.h histogram.h jitprof.h sampler.h)

# Since glibc 2.34 both are part of libc, and add no dependency.
set(system_libraries -pthread -ldl)

jitprof_internal(jp_library USES jp_announce jp_sample EXCEPT gdb_exported.c vtune_collector.c)
jitprof_library(jitprof ALIAS jitprof HEADERS ${headers}
                PARTS jp_base jp_events jp_announce jp_walk jp_sample jp_histogram jp_library
                LINKS ${system_libraries}
                DESCRIPTION "Announces generated code to profilers and debuggers, and samples it")
target_sources(jitprof_shared PRIVATE gdb_exported.c)

if(JITPROF_TOOL)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/vtune_collector.map")
  add_library(jitprof-vtune MODULE vtune_collector.c)
  target_link_libraries(jitprof-vtune PRIVATE jp_announce ${system_libraries})
  target_link_options(jitprof-vtune PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(jitprof-vtune PROPERTIES LINK_DEPENDS "${exports}"
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/jitprof")
  if(JITPROF_INSTALL)
    install(TARGETS jitprof-vtune DESTINATION "${CMAKE_INSTALL_LIBDIR}/jitprof")
  endif()
endif()
