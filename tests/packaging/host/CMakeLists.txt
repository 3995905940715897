# A project that uses jitprof: installed, or from the git repository that JITPROF_URL names.
cmake_minimum_required(VERSION 3.21)
project(host C)

if(JITPROF_URL)
  include(FetchContent)
  FetchContent_Declare(jitprof GIT_REPOSITORY "${JITPROF_URL}" GIT_TAG "${JITPROF_TAG}")
  FetchContent_MakeAvailable(jitprof)
else()
  find_package(jitprof 0.1 REQUIRED)
  add_executable(warm warm.c)
  target_link_libraries(warm PRIVATE jitprof::warmstart jitprof::jitprof)
endif()

add_executable(host ../../../examples/minimal/minimal.c)
target_link_libraries(host PRIVATE jitprof::jitprof)
