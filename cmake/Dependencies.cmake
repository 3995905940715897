# Finds what the tool links, so that one message names all that is missing. libjitprof needs none of it.

set(missing)
# library, header, Debian package
foreach(need "elf;libelf.h;libelf-dev" "dw;elfutils/libdwfl.h;libdw-dev"
             "iberty;libiberty/demangle.h;libiberty-dev" "capstone;capstone/capstone.h;libcapstone-dev"
             "jansson;jansson.h;libjansson-dev" "pfm;perfmon/pfmlib.h;libpfm4-dev"
             "z;zlib.h;zlib1g-dev" "zstd;zstd.h;libzstd-dev" "xxhash;xxhash.h;libxxhash-dev")
  list(POP_FRONT need library header package)
  find_library(JITPROF_${library}_FILE ${library})
  find_path(JITPROF_${library}_HEADERS ${header})
  mark_as_advanced(JITPROF_${library}_FILE JITPROF_${library}_HEADERS)
  if(NOT JITPROF_${library}_FILE OR NOT JITPROF_${library}_HEADERS)
    list(APPEND missing ${package})
    continue()
  endif()
  include_directories(SYSTEM "${JITPROF_${library}_HEADERS}")
  cmake_path(GET JITPROF_${library}_FILE PARENT_PATH folder)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    link_directories("${folder}")
  endif()
endforeach()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "The jitprof command needs these Debian packages, or their equivalents:\n"
                      "  ${missing}\n"
                      "To build only the libraries, configure with -DJITPROF_TOOL=OFF.")
endif()
