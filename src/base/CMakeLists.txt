jitprof_internal(jp_base EXCEPT must.c)

add_library(jp_must STATIC EXCLUDE_FROM_ALL must.c)
target_link_libraries(jp_must PUBLIC jp_base)
set_target_properties(jp_must PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
