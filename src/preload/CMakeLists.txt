if(NOT JITPROF_TOOL)
  return()
endif()

add_library(jitprof-preload MODULE preload.c wrappers.c)
target_link_libraries(jitprof-preload PRIVATE jp_sample -pthread ${CMAKE_DL_LIBS})
target_link_options(jitprof-preload PRIVATE LINKER:--exclude-libs=ALL)
set_target_properties(jitprof-preload PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/jitprof")
if(JITPROF_INSTALL)
  install(TARGETS jitprof-preload DESTINATION "${CMAKE_INSTALL_LIBDIR}/jitprof")
endif()
