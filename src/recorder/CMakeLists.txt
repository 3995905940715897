if(JITPROF_TOOL)
  jitprof_internal(jp_recorder USES jp_profile)
  # The tool finds its helper libraries from its own place, so that an installed prefix can move.
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  target_compile_definitions(jp_recorder_objects PRIVATE JP_HELPER_FOLDER="${bin_to_lib}/jitprof")
endif()
