# pgokit-optimize, which has optimize, and is also the compiler wrapper of its builds. It reads
# explain's JSON, so it is built when pgokit-apply is.
if(NOT TARGET pgokit-apply)
  return()
endif()

pgokit_sources(optimizer_sources optimize)
add_library(pgokit-optimizer STATIC ${optimizer_sources})
target_include_directories(pgokit-optimizer SYSTEM PRIVATE "${JANSSON_INCLUDE_DIR}")
target_link_libraries(pgokit-optimizer PUBLIC pgokit-toolchain
                      PRIVATE "${JANSSON_LIBRARY}" pgokit-warnings)

pgokit_sources(optimize_cli_sources cli/optimize)
add_executable(pgokit-optimize ${optimize_cli_sources})
target_link_libraries(pgokit-optimize PRIVATE pgokit-optimizer pgokit-cli pgokit-warnings)
set_target_properties(pgokit-optimize PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
