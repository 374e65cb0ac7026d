# The installed tree and its packages. Nothing in it names the prefix, so it may be moved.
include(CMakePackageConfigHelpers)

# The programs lie together off PATH, since pgokit finds its helpers beside its real file.
set(programs "")
foreach(program pgokit pgokit-apply pgokit-perf)
  if(TARGET ${program})
    list(APPEND programs ${program})
  endif()
endforeach()
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs} DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/pgokit")

function(pgokit_install_link folder name)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE from)
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBEXECDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
             OUTPUT_VARIABLE to)
  file(RELATIVE_PATH target "${from}" "${to}/pgokit/pgokit")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
  file(CREATE_LINK "${target}" "${PROJECT_BINARY_DIR}/links/${name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/links/${name}" DESTINATION "${folder}")
endfunction()
pgokit_install_link("${CMAKE_INSTALL_BINDIR}" pgokit)
pgokit_install_link("${CMAKE_INSTALL_LIBEXECDIR}/pgokit/drop-in" llvm-profdata)

install(DIRECTORY contrib/ DESTINATION "${CMAKE_INSTALL_DATADIR}/pgokit" USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs/ examples TYPE DOC)
install(FILES LICENSE TYPE DOC)
include(cmake/manuals.cmake)

# The library. Its dependencies go by name, as their paths differ between machines.
set(static_libraries md yaml z m pthread)
set(static_packages "libmd yaml-0.1 zlib")
if(PGOKIT_ELF)
  list(PREPEND static_libraries dw elf ${CMAKE_DL_LIBS})
  string(PREPEND static_packages "libdw ")
endif()
target_link_libraries(pgokit-static INTERFACE ${static_libraries})
set_target_properties(pgokit-shared PROPERTIES EXPORT_NAME pgokit)
set_target_properties(pgokit-static PROPERTIES EXPORT_NAME static)
install(TARGETS pgokit-shared pgokit-static EXPORT pgokit
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/pgokit TYPE INCLUDE)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/pgokit")
install(EXPORT pgokit NAMESPACE pgokit:: FILE pgokitConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(pgokitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/pgokitConfigVersion.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH libraries_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(packaging/pgokit.pc.in pgokit.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/pgokit.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Profile-guided optimisation with any LLVM release")
set(CPACK_PACKAGE_DESCRIPTION "Records, merges, converts and applies LLVM's profiles.")
set(CPACK_PACKAGE_CONTACT "The pgokit maintainers")
set(CPACK_SYSTEM_NAME "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libbz2-dev, libdw-dev, libmd-dev, libyaml-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
