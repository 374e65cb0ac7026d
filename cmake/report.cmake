# Reports for people. They stay out of pgokit-core, so that the library never links libiberty.
option(PGOKIT_DEMANGLE "Demangle C++ and Rust names in reports (needs libiberty)" ON)

pgokit_sources(report_sources report)
add_library(pgokit-report STATIC ${report_sources})
target_link_libraries(pgokit-report PUBLIC pgokit-core PRIVATE pgokit-warnings)

find_path(iberty_folder libiberty/demangle.h)
find_library(iberty_library iberty)
if(PGOKIT_DEMANGLE AND iberty_folder AND iberty_library)
  target_compile_definitions(pgokit-report PRIVATE PGOKIT_DEMANGLE)
  target_include_directories(pgokit-report SYSTEM PRIVATE "${iberty_folder}")
  target_link_libraries(pgokit-report PRIVATE "${iberty_library}")
elseif(PGOKIT_DEMANGLE)
  message(STATUS "Leaving out demangling: it needs libiberty (Debian: libiberty-dev)")
endif()
