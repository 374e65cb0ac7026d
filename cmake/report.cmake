# Reports for people. They stay out of pgokit-core, so that the library never links libiberty.
option(PGOKIT_DEMANGLE "Demangle C++ and Rust names in reports (needs libiberty)" ON)

pgokit_sources(report_sources report)
add_library(pgokit-report STATIC ${report_sources})
target_link_libraries(pgokit-report PUBLIC pgokit-core PRIVATE pgokit-warnings)

# Sets VARIABLE to the joined contents of files, which are named from FOLDER.
function(pgokit_read_page variable folder)
  set(all "")
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/src/${folder}/")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    string(APPEND all "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

# A page's own files and the common ones become one array of bytes for TARGET, in the file OUTPUT,
# with a mark where the data goes. LOADS says from where else the page may run scripts.
function(pgokit_embed_page target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT;FOLDER" "STYLES;SCRIPTS;LOADS")
  set(common report/page/common)
  pgokit_read_page(page ${common} page.html)
  pgokit_read_page(common_style ${common} style.css)
  pgokit_read_page(own_style ${arg_FOLDER} ${arg_STYLES})
  pgokit_read_page(common_script ${common} text.js history.js search.js grid.js panel.js
                   tree_panel.js)
  pgokit_read_page(own_script ${arg_FOLDER} ${arg_SCRIPTS})
  pgokit_read_page(main_script ${common} main.js)
  set(page_style "${common_style}${own_style}")
  set(page_script "${common_script}${own_script}${main_script}")
  string(JOIN " " page_script_sources "'unsafe-inline'" ${arg_LOADS})
  string(CONFIGURE "${page}" page @ONLY)
  string(HEX "${page}" page)
  string(REGEX REPLACE ".." "0x\\0," page "${page}")
  file(CONFIGURE OUTPUT generated/${arg_OUTPUT} CONTENT "${page}\n")
  target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/generated")
endfunction()

pgokit_embed_page(pgokit-report OUTPUT report_page.inc FOLDER report/page
                  SCRIPTS model.js address.js cells.js overview.js tables.js tree.js source.js
                          views.js)

pgokit_sources(coverage_html_sources coverage/html)
add_library(pgokit-coverage-html STATIC ${coverage_html_sources})
target_link_libraries(pgokit-coverage-html PUBLIC pgokit-coverage
                      PRIVATE pgokit-report pgokit-warnings)
pgokit_embed_page(pgokit-coverage-html OUTPUT coverage_page.inc FOLDER coverage/html/page
                  STYLES style.css LOADS "'self'" file:
                  SCRIPTS model.js loader.js files.js listing.js code.js details.js source.js
                          views.js)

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
