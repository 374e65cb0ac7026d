find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(MD_LIBRARY md REQUIRED)
find_path(MD_INCLUDE_DIR md5.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(pgokit-dependencies INTERFACE)
target_include_directories(pgokit-dependencies SYSTEM INTERFACE ${MD_INCLUDE_DIR}
                           ${XXHASH_INCLUDE_DIR})
target_link_libraries(pgokit-dependencies INTERFACE Threads::Threads ZLIB::ZLIB ${MD_LIBRARY} m)
