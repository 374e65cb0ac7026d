# The installed tree. Nothing in it names the prefix, so it may be moved.
include(GNUInstallDirs)

# The programs lie together off PATH, since pgokit finds its helpers beside its real file.
set(programs "")
foreach(program pgokit pgokit-apply pgokit-optimize pgokit-perf)
  if(TARGET ${program})
    list(APPEND programs ${program})
  endif()
endforeach()
if(PGOKIT_STATIC)
  set(program_folder "${CMAKE_INSTALL_BINDIR}")
else()
  set(program_folder "${CMAKE_INSTALL_LIBEXECDIR}/pgokit")
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS ${programs} DESTINATION "${program_folder}")

function(pgokit_install_link folder name)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE from)
  cmake_path(ABSOLUTE_PATH program_folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
             OUTPUT_VARIABLE to)
  file(RELATIVE_PATH target "${from}" "${to}/pgokit")
  cmake_path(GET folder FILENAME folder_name)
  set(staging "${PROJECT_BINARY_DIR}/links/${folder_name}")
  file(MAKE_DIRECTORY "${staging}")
  file(CREATE_LINK "${target}" "${staging}/${name}" SYMBOLIC)
  install(FILES "${staging}/${name}" DESTINATION "${folder}")
endfunction()
if(NOT PGOKIT_STATIC)
  pgokit_install_link("${CMAKE_INSTALL_BINDIR}" pgokit)
endif()
pgokit_install_link("${CMAKE_INSTALL_LIBEXECDIR}/pgokit/drop-in" llvm-profdata)
# This is another folder, so that those who have the first on PATH keep their own llvm-cov.
foreach(name llvm-cov llvm-profdata)
  pgokit_install_link("${CMAKE_INSTALL_LIBEXECDIR}/pgokit/llvm-tools" ${name})
endforeach()

install(DIRECTORY contrib/ DESTINATION "${CMAKE_INSTALL_DATADIR}/pgokit" USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs/ examples TYPE DOC)
install(FILES LICENSE TYPE DOC)
include(cmake/manuals.cmake)

if(PGOKIT_STATIC)
  # The licences of the linked libraries ask for their notices to go with each copy.
  foreach(package libc6-dev libdeflate-dev libmd-dev libxxhash-dev libyaml-dev zlib1g-dev)
    install(FILES "/usr/share/doc/${package}/copyright" RENAME "${package}.txt" OPTIONAL
            DESTINATION "${CMAKE_INSTALL_DOCDIR}/notices")
  endforeach()
else()
  include(cmake/install_library.cmake)
endif()
