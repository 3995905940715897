cmake_minimum_required(VERSION 3.21)

file(STRINGS include/jitprof/common.h version_line REGEX "define JITPROF_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(jitprof VERSION ${version} LANGUAGES C
        DESCRIPTION "Profiling for emulators and JITs, in terms of the guest program")

include(cmake/Disabled.cmake)
if(JITPROF_DISABLE)
  return()
endif()

option(JITPROF_TOOL "Build the jitprof command" ${PROJECT_IS_TOP_LEVEL})
option(JITPROF_INSTALL "Make install rules" ${PROJECT_IS_TOP_LEVEL})
option(JITPROF_DEVELOP "Build tests, examples and benchmarks; warnings are errors" OFF)
set(JITPROF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Libraries.cmake)
if(JITPROF_TOOL)
  include(cmake/Dependencies.cmake)
endif()

jitprof_add_parts("${PROJECT_SOURCE_DIR}/src")
if(JITPROF_INSTALL)
  include(cmake/Packaging.cmake)
endif()
if(JITPROF_DEVELOP)
  include(cmake/Testing.cmake)
  enable_testing()
  foreach(folder examples tests bench)
    jitprof_add_parts("${PROJECT_SOURCE_DIR}/${folder}")
  endforeach()
endif()
