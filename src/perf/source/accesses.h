// A data access profile, from the variables that counted instructions address.
#pragma once

#include "memprof/model.h"
#include "perf/machine/counts.h"

// Fills and finishes an empty profile. With `lists_cold`, every other variable is listed as cold.
struct pgokit_error *accesses_build(const struct program *program, const struct code_counts *counts,
                                    bool lists_cold, struct memprof_profile *profile);
