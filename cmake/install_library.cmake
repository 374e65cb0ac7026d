# The installed library, with its files for CMake and pkg-config.
include(CMakePackageConfigHelpers)

# Its dependencies go by name, as their paths differ between machines.
set(static_libraries md yaml z m pthread)
set(static_packages "libmd yaml-0.1 zlib")
if(PGOKIT_LIBDEFLATE)
  list(PREPEND static_libraries deflate)
  string(PREPEND static_packages "libdeflate ")
endif()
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
