// Finds out which of a recording's files can be profiled, when the user has named none.
//
// A file is opened as soon as a process maps it, and stays open. Later it may be out of reach: a
// container's files go with its processes, and a test program may be deleted or rebuilt. A
// small file is also read whole, in case it is overwritten in place.
#pragma once

#include "perf/data/mapped_files.h"

// Opens a file that process `pid` has mapped, and adds it to the binaries or sets its `refusal`.
struct pgokit_error *discovery_try(struct mapped_files *files, size_t index, uint32_t pid);

// Returns why a file that is not counted could not be profiled, or NULL if it could be.
const char *discovery_explain(const struct mapped_files *files, const struct mapped_file *file);

// Whether the path is in a folder that belongs to the operating system's packages.
bool path_is_of_system(struct str path);
