# What `cpack` and the target `package` make of the installed tree.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
    "Profile-guided optimisation and source coverage with any LLVM release")
set(CPACK_PACKAGE_DESCRIPTION
    "Records, merges, converts and applies LLVM's profiles, and reports source coverage.")
set(CPACK_PACKAGE_CONTACT "The pgokit maintainers")
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SYSTEM_NAME "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
if(PGOKIT_STATIC)
  set(CPACK_GENERATOR TGZ)
  string(APPEND CPACK_SYSTEM_NAME "-static")
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libbz2-dev, libdeflate-dev, libdw-dev, libmd-dev, libyaml-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
