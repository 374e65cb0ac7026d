# pgokit-apply, which has apply, cc and explain. It loads the user's libLLVM at run time, so
# building it needs no LLVM. AUTO builds it when Jansson is found.
set(PGOKIT_LLVM AUTO CACHE STRING "Build pgokit-apply (needs Jansson): ON, OFF or AUTO")
if(NOT PGOKIT_LLVM)
  return()
endif()

if(NOT pgokit_reads_json)
  set(missing "Jansson (Debian: libjansson-dev)")
  if(NOT PGOKIT_LLVM STREQUAL "AUTO")
    message(FATAL_ERROR "PGOKIT_LLVM needs ${missing}")
  endif()
  message(STATUS "Leaving out the commands that work on IR: they need ${missing}")
  return()
endif()

pgokit_sources(llvm_sources ir apply launcher explain)
add_library(pgokit-llvm STATIC ${llvm_sources})
target_link_libraries(pgokit-llvm PUBLIC pgokit-coverage pgokit-report pgokit-toolchain
                      ${CMAKE_DL_LIBS} PRIVATE pgokit-warnings)

pgokit_sources(apply_sources cli/apply)
add_executable(pgokit-apply ${apply_sources})
target_link_libraries(pgokit-apply PRIVATE pgokit-llvm pgokit-cli pgokit-warnings)
set_target_properties(pgokit-apply PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
