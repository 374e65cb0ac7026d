# The settings for one executable that needs no other file, not even a loader.
if(PGOKIT_TESTS OR PGOKIT_SANITIZE OR PGOKIT_FUZZ)
  message(FATAL_ERROR "PGOKIT_STATIC does not go with the unit tests, sanitizers or fuzzers")
endif()

# These two libraries are under the GPL and LGPL, whose terms would pass on to everyone who copies
# the executable into an image.
set(PGOKIT_ELF OFF)
set(PGOKIT_DEMANGLE OFF)

# A tree that was configured without this option has remembered the shared libraries.
foreach(name ZLIB_LIBRARY_RELEASE deflate_library md_library yaml_library)
  if(NOT ${name} MATCHES "\\.a$")
    unset(${name} CACHE)
  endif()
endforeach()
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
add_link_options(-static)
add_compile_definitions(PGOKIT_STATIC)
