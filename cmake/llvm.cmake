# pgokit-apply, the only program that links LLVM. AUTO builds it when LLVM 22 is found.
set(PGOKIT_LLVM AUTO CACHE STRING "Build pgokit-apply (needs LLVM 22 and Jansson): ON, OFF or AUTO")
if(NOT PGOKIT_LLVM)
  return()
endif()

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config DOC "LLVM 22's llvm-config")
function(pgokit_ask_llvm variable)
  execute_process(COMMAND "${LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

pgokit_ask_llvm(llvm_version --version)
if(llvm_version MATCHES "^22\\.")
  pgokit_ask_llvm(llvm_headers --includedir)
  pgokit_ask_llvm(llvm_libraries --libdir)
  find_library(LLVM_LIBRARY NAMES LLVM-22 LLVM PATHS "${llvm_libraries}" NO_DEFAULT_PATH)
endif()
set(missing "")
if(NOT LLVM_LIBRARY OR NOT EXISTS "${llvm_headers}/llvm-c/Core.h")
  set(missing "LLVM 22's headers and shared library (Debian: llvm-22-dev; or set LLVM_CONFIG)")
elseif(NOT pgokit_reads_json)
  set(missing "Jansson (Debian: libjansson-dev)")
endif()
if(missing)
  if(NOT PGOKIT_LLVM STREQUAL "AUTO")
    message(FATAL_ERROR "PGOKIT_LLVM needs ${missing}")
  endif()
  message(STATUS "Leaving out the commands that work on IR: they need ${missing}")
  return()
endif()

# Through Debian's link, the program would get a run path into the development package.
file(REAL_PATH "${LLVM_LIBRARY}" llvm_library)

pgokit_sources(llvm_sources ir apply launcher explain)
add_library(pgokit-llvm STATIC ${llvm_sources})
target_include_directories(pgokit-llvm SYSTEM PUBLIC "${llvm_headers}")
target_link_libraries(pgokit-llvm PUBLIC pgokit-coverage pgokit-report pgokit-toolchain
                      "${llvm_library}" PRIVATE pgokit-warnings)

pgokit_sources(apply_sources cli/apply)
add_executable(pgokit-apply ${apply_sources})
target_link_libraries(pgokit-apply PRIVATE pgokit-llvm pgokit-cli pgokit-warnings)
set_target_properties(pgokit-apply PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
