add_library(benchmark_support STATIC bench.c)
target_include_directories(benchmark_support PUBLIC "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(benchmark_support PUBLIC jp_must)
