# pgokit-perf, which has record, convert and blocks. AUTO builds it when its libraries are found.
set(PGOKIT_PERF AUTO CACHE STRING
    "Build pgokit-perf (needs Linux, elfutils, Zydis 4 and zstd): ON, OFF or AUTO")
if(NOT PGOKIT_PERF)
  return()
endif()

find_path(ZYDIS_INCLUDE_DIR Zydis/Encoder.h) # Zydis 3 lacks this header.
find_library(ZYDIS_LIBRARY Zydis)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
if(NOT (CMAKE_SYSTEM_NAME STREQUAL "Linux" AND PGOKIT_ELF AND ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY
        AND ZSTD_INCLUDE_DIR AND ZSTD_LIBRARY))
  set(missing "Linux, elfutils, Zydis 4 and zstd (Debian: libdw-dev libzydis-dev libzstd-dev)")
  if(NOT PGOKIT_PERF STREQUAL "AUTO")
    message(FATAL_ERROR "PGOKIT_PERF needs ${missing}")
  endif()
  message(STATUS "Leaving out record, convert and blocks: they need ${missing}")
  return()
endif()

pgokit_sources(perf_sources perf)
add_library(pgokit-sampling STATIC ${perf_sources})
target_include_directories(pgokit-sampling SYSTEM PUBLIC "${ZYDIS_INCLUDE_DIR}"
                           "${ZSTD_INCLUDE_DIR}")
target_link_libraries(pgokit-sampling PUBLIC pgokit-toolchain "${ZYDIS_LIBRARY}" "${ZSTD_LIBRARY}"
                      PRIVATE pgokit-warnings)

pgokit_sources(perf_cli_sources cli/perf)
add_executable(pgokit-perf ${perf_cli_sources})
target_link_libraries(pgokit-perf PRIVATE pgokit-cli pgokit-sampling pgokit-warnings)
set_target_properties(pgokit-perf PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
