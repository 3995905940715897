if(NOT JITPROF_TOOL)
  return()
endif()

jitprof_internal(jp_view USES jp_profile jansson z m)

set(template "${CMAKE_CURRENT_BINARY_DIR}/html_template.c")
file(GLOB page CONFIGURE_DEPENDS page/index.html page/styles/*.css page/scripts/*.js)
add_custom_command(OUTPUT "${template}"
                   COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${template}"
                           -P "${CMAKE_CURRENT_SOURCE_DIR}/page/Embed.cmake"
                   DEPENDS ${page} page/Embed.cmake VERBATIM)
target_sources(jp_view_objects PRIVATE "${template}")
