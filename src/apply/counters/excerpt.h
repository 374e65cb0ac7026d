// Reading from an indexed file the records that one module can match.
#pragma once

#include "ir/module.h"
#include "profile/lookup.h"

// counter_match() finds the same in `out->instr` as in the whole profile. `out` must be all zeros.
struct pgokit_error *counter_read_excerpt(const struct ir_module *ir,
                                          const struct profile_lookup *file,
                                          struct merged_profile *out);
