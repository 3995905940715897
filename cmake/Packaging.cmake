# What is installed beside the targets, and the .deb that `cpack` makes of it all.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/jitprof")
install(EXPORT jitprof NAMESPACE jitprof:: FILE jitprofConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(jitprofConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/jitprofConfigVersion.cmake" DESTINATION "${package_folder}")

install(FILES README.md CHANGELOG.md packages.txt TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples include TYPE DOC) # the manual links to the other two

# The tool describes itself, so these cannot fall behind its options.
function(jitprof_install_generated what name destination)
  set(output "${PROJECT_BINARY_DIR}/generated/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated")
  add_custom_command(OUTPUT "${output}" COMMAND jitprof generate ${what} > "${output}" DEPENDS jitprof)
  add_custom_target(generate_${what} ALL DEPENDS "${output}")
  install(FILES "${output}" DESTINATION "${destination}")
endfunction()

if(JITPROF_TOOL AND NOT CMAKE_CROSSCOMPILING)
  jitprof_install_generated(man jitprof.1 "${CMAKE_INSTALL_MANDIR}/man1")
  jitprof_install_generated(bash jitprof "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  jitprof_install_generated(zsh _jitprof "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
  jitprof_install_generated(fish jitprof.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The jitprof authors")
  set(CPACK_PACKAGE_DESCRIPTION "A command and a C library that show where an emulator or JIT spends
its time, and remember what was hot for its next start.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  # For linking libjitprof-warmstart statically, which its CMake target does.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libxxhash-dev, zlib1g-dev")
  include(CPack)
endif()
