// Telling the user which samples go unused.
#pragma once

#include "apply/samples/match.h"

// Warns of each function whose samples go unused. Fails instead if the module lacks the probes to
// use any; or the debug locations, unless `may_use_none`.
struct pgokit_error *check_sample_matches(const struct ir_module *ir,
                                          const struct sample_matches *matches, bool may_use_none);

// Warns if the module as a whole seems not to be the one that was profiled.
void warn_of_poor_sample_fit(const struct ir_module *ir, const struct sample_matches *matches,
                             bool was_prepared);
