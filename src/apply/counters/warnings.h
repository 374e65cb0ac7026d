// Warnings about how well an instrumentation profile fits a module. They go to `ir->warnings`.
#pragma once

#include "apply/counters/match.h"

// Warns about each function whose counts cannot be used, and about a source path that the profile
// spells differently.
void warn_of_matches(const struct ir_module *ir, const struct counter_matches *matches);

// Warns with the likely cause if the module as a whole does not fit the profile.
void warn_of_poor_fit(const struct ir_module *ir, const struct counter_matches *matches,
                      bool was_prepared);
