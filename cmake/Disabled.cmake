# Where jitprof does not run, a host that embeds it gets the same targets as headers alone, with every
# call compiled away.

include(CheckCSourceCompiles)
check_c_source_compiles([[
#if !defined(__linux__) || !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__))
#error
#endif
int main(void) { return 0; }]] JITPROF_PLATFORM_IS_SUPPORTED)
if(JITPROF_PLATFORM_IS_SUPPORTED)
  set(unsupported OFF)
else()
  set(unsupported ON)
endif()
option(JITPROF_DISABLE "Build nothing, and compile every jitprof call away" ${unsupported})

if(JITPROF_DISABLE)
  message(STATUS "jitprof is disabled; it runs on Linux, on x86-64 and AArch64")
  add_library(jitprof_disabled INTERFACE)
  target_include_directories(jitprof_disabled INTERFACE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(jitprof_disabled INTERFACE JITPROF_DISABLE)
  foreach(name jitprof jitprof_shared warmstart warmstart_shared)
    add_library(jitprof::${name} ALIAS jitprof_disabled)
  endforeach()
endif()
