cmake_minimum_required(VERSION 3.20)
project(pgokit VERSION 0.3.0 LANGUAGES C)

option(PGOKIT_TESTS "Build the unit tests (needs cmocka)" OFF)
option(PGOKIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PGOKIT_FUZZ "Build the targets in fuzz with libFuzzer (needs clang)" OFF)
option(PGOKIT_ELF "Read executables, for raw MemProf files and correlation (needs elfutils)" ON)
option(PGOKIT_LIBDEFLATE "Inflate names faster (needs libdeflate)" ON)
option(PGOKIT_STATIC "Build one static pgokit, without what needs LLVM, perf or elfutils" OFF)
option(PGOKIT_WERROR "Treat warnings in the product as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(PGOKIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(PGOKIT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# gcc expects a pointer to be non-null, so it takes each `if ((err = ...))` for a likely failure,
# and would optimise the code after a few of them for size.
add_compile_options($<$<C_COMPILER_ID:GNU>:--param=hot-bb-frequency-fraction=1000000000>)

if(PGOKIT_STATIC)
  include(cmake/static.cmake)
endif()
include(cmake/dependencies.cmake)

# Sets VARIABLE to the C files in and below the named folders of src.
function(pgokit_sources variable)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

add_library(pgokit-warnings INTERFACE)
target_compile_options(pgokit-warnings INTERFACE -Wall -Wextra -Wconversion -Wshadow
                       -Wmissing-prototypes $<$<BOOL:${PGOKIT_WERROR}>:-Werror>)

pgokit_sources(core_sources base format memprof instr sample profile flow binary process
               timing)
if(PGOKIT_ELF)
  list(FILTER core_sources EXCLUDE REGEX "/src/binary/absent/[^/]*$")
else()
  list(FILTER core_sources EXCLUDE REGEX "/src/binary/[^/]*$")
  list(APPEND core_sources src/binary/locate.c)
endif()
add_library(pgokit-core STATIC ${core_sources})
target_include_directories(pgokit-core PUBLIC src)
target_compile_definitions(pgokit-core PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_link_libraries(pgokit-core PUBLIC pgokit-dependencies PRIVATE pgokit-warnings)

# What every executable of ours needs to take options and give messages.
pgokit_sources(cli_common_sources cli/common)
add_library(pgokit-cli STATIC ${cli_common_sources})
target_compile_definitions(pgokit-cli PRIVATE PGOKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pgokit-cli PUBLIC pgokit-core PRIVATE pgokit-warnings)

pgokit_sources(coverage_sources coverage)
list(FILTER coverage_sources EXCLUDE REGEX "/src/coverage/html/[^/]*$")
add_library(pgokit-coverage STATIC ${coverage_sources})
target_link_libraries(pgokit-coverage PUBLIC pgokit-core PRIVATE pgokit-warnings)

include(cmake/toolchain.cmake)
include(cmake/report.cmake)

pgokit_sources(cli_sources consume cli)
list(FILTER cli_sources EXCLUDE REGEX "/src/cli/(common|apply|optimize|perf)/[^/]*$")
add_executable(pgokit ${cli_sources})
target_link_libraries(pgokit PRIVATE pgokit-cli pgokit-coverage-html pgokit-report pgokit-warnings)
set_target_properties(pgokit PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

if(NOT PGOKIT_STATIC)
  include(cmake/library.cmake)
  include(cmake/llvm.cmake)
  include(cmake/perf.cmake)
  include(cmake/optimize.cmake)
endif()

include(cmake/install.cmake)
include(cmake/packages.cmake)

if(PGOKIT_TESTS)
  add_subdirectory(tests/unit)
endif()
if(PGOKIT_TESTS OR PGOKIT_FUZZ)
  add_subdirectory(fuzz)
endif()
