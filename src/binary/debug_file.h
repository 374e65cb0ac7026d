// Finding the separate debug file of a stripped program.
#pragma once

#include "binary/binary.h"

// Opens `path`, which must belong to `program`. If `path` is NULL, looks where debuggers do: by
// build ID, then by the name in .gnu_debuglink; `*out` stays NULL if there is no such file.
struct pgokit_error *binary_open_debug_file(struct binary *program, const char *path,
                                            struct binary **out);
