// -funique-internal-linkage-names adds a hash of the source file's path to each static function's
// name. If that path is absolute, a profile fits only a build in the same folder.
#pragma once

#include "perf/program.h"

// Warns if the program has such names. The paths come from its debug information, so this misses
// any that -fdebug-prefix-map has hidden.
struct pgokit_error *unique_names_check(const struct program *program,
                                        const struct warnings *warnings);
