# Man pages and shell completion, made from the --help of the programs just built.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
  message(STATUS "Leaving out man pages and completion: they need Python 3.10 and a native build")
  return()
endif()

set(manuals "${PROJECT_BINARY_DIR}/manuals")
file(GLOB manual_writers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/packaging/*.py")
add_custom_command(
  OUTPUT "${manuals}/zsh/_pgokit"
  COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/packaging/make_manuals.py"
          $<TARGET_FILE:pgokit> "${manuals}"
  DEPENDS ${programs} ${manual_writers}
  COMMENT "Generating man pages and completion" VERBATIM)
add_custom_target(pgokit-manuals ALL DEPENDS "${manuals}/zsh/_pgokit")

install(DIRECTORY "${manuals}/man1" TYPE MAN)
install(FILES "${manuals}/bash/pgokit"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# Debian's zsh looks in the second folder below /usr, and in the first below /usr/local.
foreach(folder site-functions vendor-completions)
  install(FILES "${manuals}/zsh/_pgokit" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/${folder}")
endforeach()
