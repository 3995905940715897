add_executable(warm_example warm.c)
target_link_libraries(warm_example PRIVATE jitprof::warmstart)
