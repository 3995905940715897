# Joins the page's sources into one template, and writes that as a C array.
#   cmake -DOUTPUT=FILE.c -P Embed.cmake
# The scripts are modules, so that the checkers see what each one uses. Here they lose their imports
# and share one scope: their top-level names must differ, and only main.js may do work as it loads.

function(join_files result pattern)
  file(GLOB paths "${CMAKE_CURRENT_LIST_DIR}/${pattern}")
  list(FILTER paths EXCLUDE REGEX "/main\\.js$")
  set(joined "")
  foreach(path IN LISTS paths ARGN)
    file(READ "${path}" text)
    string(APPEND joined "\n${text}")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

join_files(styles styles/*.css)
join_files(scripts scripts/*.js "${CMAKE_CURRENT_LIST_DIR}/scripts/main.js")
string(REGEX REPLACE "\nimport [^;]*;" "" scripts "${scripts}")
string(REPLACE "\nexport {};" "" scripts "${scripts}")
string(REPLACE "\nexport " "\n" scripts "${scripts}")

file(READ "${CMAKE_CURRENT_LIST_DIR}/index.html" page)
string(REPLACE "/* STYLES */" "${styles}" page "${page}")
string(REPLACE "/* SCRIPTS */" "${scripts}" page "${page}")

string(HEX "${page}" bytes)
string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE "${OUTPUT}" "const char jp_html_template[] = {\n${bytes}0};\n")
