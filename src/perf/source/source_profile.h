// Turns the counts of machine code into a sample profile, which refers to source code.
#pragma once

#include "perf/machine/profiled_binaries.h"
#include "sample/model.h"

// Both functions add the counts of `code` to the profile, and set its `is_described`, provided that
// it has pseudo-probes or debug information respectively.
struct pgokit_error *profile_add_by_probe(const struct profiled_binary *binary,
                                          struct function_code *code,
                                          struct sample_profile *profile);
// With `marks_versions`, a top-level function's checksum is set to a hash of where it is defined.
struct pgokit_error *profile_add_by_line(const struct profiled_binary *binary,
                                         struct function_code *code, bool marks_versions,
                                         struct sample_profile *profile);

// Fills an empty profile and calls sample_profile_settle() on it. The profile is probe-based if the
// programs have pseudo-probes, and otherwise line-based. Fails if the profile would stay empty.
struct pgokit_error *source_profile_build(const struct profiled_binaries *binaries,
                                          const struct warnings *warnings,
                                          struct sample_profile *profile);
