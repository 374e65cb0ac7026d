// Recognising what in a source tree is not source.
#pragma once

#include "optimize/tree/listing.h"

// Whether CMake, Meson, Cargo or `optimize` made the folder for its output.
bool tree_is_build_folder(const char *path);

// Whether the name is that of a version control system's own folder.
bool tree_is_repository(const char *path);

// Whether the name is that of gcc's counters, which a training run would add to.
bool tree_is_counter_file(const char *path);

// `head` is the start of the file's contents.
enum tree_kind tree_kind_of_file(const char *path, struct str head);
