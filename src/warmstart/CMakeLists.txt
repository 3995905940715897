# A project that embeds jitprof for the profiler alone need not have these two.
if(JITPROF_TOOL OR JITPROF_DEVELOP)
  set(required REQUIRED)
endif()
find_path(JITPROF_XXHASH_INCLUDE xxhash.h ${required})
find_path(JITPROF_ZLIB_INCLUDE zlib.h ${required})
find_library(JITPROF_XXHASH_LIBRARY xxhash ${required})
find_library(JITPROF_ZLIB_LIBRARY z ${required})
if(NOT (JITPROF_XXHASH_INCLUDE AND JITPROF_XXHASH_LIBRARY AND JITPROF_ZLIB_INCLUDE
        AND JITPROF_ZLIB_LIBRARY))
  message(STATUS "jitprof: leaving out libjitprof-warmstart, which needs xxHash and zlib")
  return()
endif()

set(links -lxxhash -lz -pthread)
foreach(library IN ITEMS "${JITPROF_XXHASH_LIBRARY}" "${JITPROF_ZLIB_LIBRARY}")
  cmake_path(GET library PARENT_PATH folder)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(PREPEND links "-L${folder}")
  endif()
endforeach()

include_directories(SYSTEM "${JITPROF_XXHASH_INCLUDE}" "${JITPROF_ZLIB_INCLUDE}")
jitprof_internal(jp_warmstart USES jp_base ${links})
jitprof_library(jitprof-warmstart ALIAS warmstart HEADERS common.h warmstart.h
                PARTS jp_warmstart jp_base LINKS ${links}
                DESCRIPTION "Remembers what a JIT translated, for its next start")
