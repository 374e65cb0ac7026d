// Telling the user how an instrumentation profile fitted. These use the module's warnings.
#pragma once

#include "apply/counters/match.h"

// Each function whose counts are not used, and a source path that is spelled differently.
void warn_of_matches(const struct ir_module *ir, const struct counter_matches *matches);

// The likely cause, if the module as a whole does not fit.
void warn_of_poor_fit(const struct ir_module *ir, const struct counter_matches *matches,
                      bool was_prepared);
