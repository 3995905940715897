add_library(test_support STATIC test.c command.c conda.c manual.c)
target_link_libraries(test_support PUBLIC jp_must cmocka m)

if(JITPROF_TOOL)
  add_library(test_report STATIC report.c)
  target_link_libraries(test_report PUBLIC test_support jansson)
endif()

add_library(test_injector OBJECT injector.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS injector.c)
file(STRINGS injector.c calls REGEX "^(FILE_CALL|ALLOCATION|WRAPPER)\\(")
list(TRANSFORM calls REPLACE "^[^,]*, ([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(test_injector INTERFACE ${calls})
