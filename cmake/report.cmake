# Reports for people. They stay out of pgokit-core, so that the library never links libiberty.
option(PGOKIT_DEMANGLE "Demangle C++ and Rust names in reports (needs libiberty)" ON)

pgokit_sources(report_sources report)
add_library(pgokit-report STATIC ${report_sources})
target_link_libraries(pgokit-report PUBLIC pgokit-core PRIVATE pgokit-warnings)

# The page's files become one array of bytes, with a mark where the data goes.
set(page_folder "${PROJECT_SOURCE_DIR}/src/report/page")
function(pgokit_read_page variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    file(READ "${page_folder}/${name}" text)
    string(APPEND all "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page_folder}/${name}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

pgokit_read_page(page_style style.css)
pgokit_read_page(page_script text.js model.js address.js search.js grid.js panel.js cells.js
                 overview.js tables.js tree.js source.js main.js)
pgokit_read_page(page page.html)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" page)
string(REGEX REPLACE ".." "0x\\0," page "${page}")
file(CONFIGURE OUTPUT generated/report_page.inc CONTENT "${page}\n")
target_include_directories(pgokit-report PRIVATE "${PROJECT_BINARY_DIR}/generated")

find_path(iberty_folder libiberty/demangle.h)
find_library(iberty_library iberty)
if(PGOKIT_DEMANGLE AND iberty_folder AND iberty_library)
  target_compile_definitions(pgokit-report PRIVATE PGOKIT_DEMANGLE)
  target_include_directories(pgokit-report SYSTEM PRIVATE "${iberty_folder}")
  target_link_libraries(pgokit-report PRIVATE "${iberty_library}")
elseif(PGOKIT_DEMANGLE)
  message(STATUS "Leaving out demangling: it needs libiberty (Debian: libiberty-dev)")
endif()

if(PGOKIT_TESTS)
  add_executable(judged-report tests/report/judged_report.c)
  target_link_libraries(judged-report PRIVATE pgokit-report pgokit-warnings)
  set_target_properties(judged-report PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()
