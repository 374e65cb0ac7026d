// Builds a data access profile from the global variables that executed instructions refer to.
#pragma once

#include "memprof/model.h"
#include "perf/machine/profiled_binaries.h"

// Fills an empty profile, and calls memprof_finish() on it. With `lists_cold`, every variable that
// no sampled function refers to is listed as cold.
struct pgokit_error *accesses_build(const struct profiled_binaries *binaries, bool lists_cold,
                                    struct memprof_profile *profile);
