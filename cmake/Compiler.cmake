# How every file of the project is compiled. Nothing here reaches a project that embeds us.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF) # files share the names of their static functions
set(CMAKE_EXPORT_COMPILE_COMMANDS ${JITPROF_DEVELOP})

# The build tree has the shape of an installed one, so the tool finds its libraries in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")

include_directories("${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
add_compile_definitions(_GNU_SOURCE=1 _FILE_OFFSET_BITS=64)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

if(JITPROF_DEVELOP)
  add_compile_options(-Werror -Wall -Wextra -Wshadow -Wconversion -Wundef -Wvla -Wformat=2
                      -Wwrite-strings -Wpointer-arith
                      "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
endif()

if(JITPROF_SANITIZE)
  add_compile_options(-fsanitize=${JITPROF_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${JITPROF_SANITIZE})
endif()
