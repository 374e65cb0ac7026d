// Builds a data access profile from the global variables that executed instructions refer to.
#pragma once

#include "memprof/model.h"
#include "perf/machine/counts.h"

// Fills an empty profile, and calls memprof_finish() on it. With `lists_cold`, every variable that
// no sampled function refers to is listed as cold.
struct pgokit_error *accesses_build(const struct program *program, const struct code_counts *counts,
                                    bool lists_cold, struct memprof_profile *profile);
