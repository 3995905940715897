# These exit or print, so they are for the tool alone.
set(tool_sources must.c progress.c)

jitprof_internal(jp_base EXCEPT ${tool_sources})

add_library(jp_must STATIC EXCLUDE_FROM_ALL ${tool_sources})
target_link_libraries(jp_must PUBLIC jp_base -pthread)
set_target_properties(jp_must PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
