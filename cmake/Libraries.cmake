# The functions that the folders under src/ describe themselves with.

# Adds every folder in `root` that has a CMakeLists.txt.
function(jitprof_add_parts root)
  file(GLOB parts CONFIGURE_DEPENDS "${root}/*/CMakeLists.txt")
  foreach(part IN LISTS parts)
    cmake_path(GET part PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# jitprof_internal(NAME [USES target...] [EXCEPT file...])
# Compiles this folder's C files into the archive NAME, which the tool and the tests link.
function(jitprof_internal name)
  cmake_parse_arguments(ARG "" "" "USES;EXCEPT" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
  list(REMOVE_ITEM sources ${ARG_EXCEPT})
  add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name}_objects PRIVATE ${ARG_USES})
  add_library(${name} STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${name}_objects>)
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  set_target_properties(${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# jitprof_library(NAME ALIAS alias HEADERS file... PARTS internal... [LINKS flag...]
#                 DESCRIPTION text)
# A public library, from the objects of internal archives: NAME_static, which is also
# jitprof::ALIAS, and NAME_shared, which is jitprof::ALIAS_shared. It exports what exports.map in
# this folder lists.
function(jitprof_library name)
  cmake_parse_arguments(ARG "" "ALIAS;DESCRIPTION" "HEADERS;PARTS;LINKS" ${ARGN})
  list(TRANSFORM ARG_PARTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1_objects>" OUTPUT_VARIABLE objects)
  add_library(${name}_static STATIC ${objects})
  add_library(${name}_shared SHARED ${objects})
  add_library(jitprof::${ARG_ALIAS} ALIAS ${name}_static)
  add_library(jitprof::${ARG_ALIAS}_shared ALIAS ${name}_shared)
  foreach(target ${name}_static ${name}_shared)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
    target_link_libraries(${target} PRIVATE ${ARG_LINKS})
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                               "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
    if(NOT JITPROF_INSTALL)
      set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_link_options(${name}_shared PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${name}_static PROPERTIES EXPORT_NAME ${ARG_ALIAS})
  set_target_properties(${name}_shared PROPERTIES EXPORT_NAME ${ARG_ALIAS}_shared
                        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                        LINK_DEPENDS "${exports}")

  if(JITPROF_INSTALL)
    install(TARGETS ${name}_static ${name}_shared EXPORT jitprof)
    list(TRANSFORM ARG_HEADERS PREPEND "${PROJECT_SOURCE_DIR}/include/jitprof/")
    install(FILES ${ARG_HEADERS} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/jitprof")
    # Paths start from the .pc file itself, so that the prefix can move.
    file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
         "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    list(JOIN ARG_LINKS " " pc_links)
    configure_file("${PROJECT_SOURCE_DIR}/cmake/library.pc.in" ${name}.pc @ONLY)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc"
            DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  endif()
endfunction()
