// Writing the counts of matched functions into the module.
#pragma once

#include "apply/counters/match.h"

// `value_limits` is the most records to write at a site of each kind. Warnings go to the module's.
struct pgokit_error *counter_annotate(struct ir_module *ir, const struct instr_profile *profile,
                                      const struct counter_matches *matches,
                                      const size_t value_limits[VALUE_KIND_COUNT]);
