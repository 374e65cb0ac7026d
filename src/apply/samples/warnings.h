// Telling the user which samples go unused.
#pragma once

#include "apply/samples/match.h"

// Warns about each function whose samples go unused. Fails instead in two cases: if the profile
// needs pseudo-probes that the module lacks; or if a function with samples has no debug locations,
// no function matched, and `may_use_none` is false.
struct pgokit_error *check_sample_matches(const struct ir_module *ir,
                                          const struct sample_matches *matches, bool may_use_none);

// Warns if the module as a whole seems not to be the one that was profiled.
void warn_of_poor_sample_fit(const struct ir_module *ir, const struct sample_matches *matches,
                             bool was_prepared);
