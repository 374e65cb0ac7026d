find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(unit-${name} "${source}")
  target_link_libraries(unit-${name} PRIVATE pgokit-core ${CMOCKA_LIBRARY})
  set_target_properties(unit-${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
