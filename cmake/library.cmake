# libpgokit, shared and static. Both export only what include/pgokit declares.
include(GNUInstallDirs)

pgokit_sources(library_sources library)
add_library(pgokit-api OBJECT ${library_sources})
target_include_directories(pgokit-api PUBLIC include)
target_compile_definitions(pgokit-api PRIVATE PGOKIT_VERSION="${PROJECT_VERSION}")
# The check of the ABI reads the types from DWARF.
target_compile_options(pgokit-api PRIVATE $<$<BOOL:${PGOKIT_TESTS}>:-g>)
target_link_libraries(pgokit-api PUBLIC pgokit-core PRIVATE pgokit-warnings)
set_target_properties(pgokit-api pgokit-core PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden)

add_library(pgokit-shared SHARED $<TARGET_OBJECTS:pgokit-api>)
target_link_libraries(pgokit-shared PRIVATE pgokit-core)
set_target_properties(pgokit-shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(NOT APPLE)
  set(version_script "${PROJECT_SOURCE_DIR}/src/library/libpgokit.map")
  target_link_options(pgokit-shared PRIVATE "LINKER:--version-script=${version_script}")
  set_target_properties(pgokit-shared PROPERTIES LINK_DEPENDS "${version_script}")
  set(localize_hidden COMMAND "${CMAKE_OBJCOPY}" --localize-hidden pgokit.o)
endif()

# One object with its internal names made local, so that they cannot clash with a program's own.
add_custom_command(
  OUTPUT pgokit.o
  COMMAND "${CMAKE_LINKER}" -r -o pgokit.o $<TARGET_OBJECTS:pgokit-api> $<TARGET_FILE:pgokit-core>
  ${localize_hidden}
  DEPENDS pgokit-api $<TARGET_OBJECTS:pgokit-api> pgokit-core
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(pgokit-static STATIC "${PROJECT_BINARY_DIR}/pgokit.o")
set_target_properties(pgokit-static PROPERTIES LINKER_LANGUAGE C)

set_target_properties(pgokit-shared pgokit-static PROPERTIES OUTPUT_NAME pgokit
                      LIBRARY_OUTPUT_DIRECTORY lib ARCHIVE_OUTPUT_DIRECTORY lib)

foreach(name hottest subtract)
  add_executable(example-${name} examples/${name}.c)
  target_include_directories(example-${name} PRIVATE include)
  target_link_libraries(example-${name} PRIVATE pgokit-shared pgokit-warnings)
  set_target_properties(example-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY examples
                        EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PGOKIT_TESTS}>>)
endforeach()
