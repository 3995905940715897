add_executable(sampler_example sampler.c)
target_link_libraries(sampler_example PRIVATE jitprof::jitprof)
