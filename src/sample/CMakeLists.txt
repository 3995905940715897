jitprof_internal(jp_sample USES jp_announce jp_walk)

# The handler may run with any thread pointer, which is where stack canaries and the sanitizers
# keep their state, and must call no function.
set(handler_options -fno-stack-protector -fno-sanitize=all)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND handler_options -mno-outline-atomics)
endif()
set_source_files_properties(signal_handler.c PROPERTIES COMPILE_OPTIONS "${handler_options}")
