// From the counts of machine code to a sample profile, which speaks of source code.
#pragma once

#include "perf/machine/counts.h"
#include "sample/model.h"

// Both add one function's code to the profile, if it is described, and set its `is_described`.
struct pgokit_error *profile_add_by_probe(const struct program *program,
                                          const struct code_counts *counts,
                                          struct function_code *code,
                                          struct sample_profile *profile);
struct pgokit_error *profile_add_by_line(const struct program *program,
                                         const struct code_counts *counts,
                                         struct function_code *code,
                                         struct sample_profile *profile);

// Fills and settles an empty profile: by probe if the program has probes, and otherwise by line.
// Fails if the profile would stay empty.
struct pgokit_error *source_profile_build(const struct program *program, struct code_counts *counts,
                                          const struct warnings *warnings,
                                          struct sample_profile *profile);
