// Turns the counts of machine code into a sample profile, which refers to source code.
#pragma once

#include "perf/machine/counts.h"
#include "sample/model.h"

// Both functions add the counts of `code` to the profile, and set its `is_described`, provided that
// it has pseudo-probes or debug information respectively.
struct pgokit_error *profile_add_by_probe(const struct program *program,
                                          const struct code_counts *counts,
                                          struct function_code *code,
                                          struct sample_profile *profile);
struct pgokit_error *profile_add_by_line(const struct program *program,
                                         const struct code_counts *counts,
                                         struct function_code *code,
                                         struct sample_profile *profile);

// Fills an empty profile and calls sample_profile_settle() on it. The profile is probe-based if the
// program has pseudo-probes, and otherwise line-based. Fails if the profile would stay empty.
struct pgokit_error *source_profile_build(const struct program *program, struct code_counts *counts,
                                          const struct warnings *warnings,
                                          struct sample_profile *profile);
