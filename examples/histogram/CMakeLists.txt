add_executable(histogram_example histogram.c)
target_link_libraries(histogram_example PRIVATE jitprof::jitprof)
