// Finding the context of a debug location, and moving contexts that are not inlined.
#pragma once

#include "apply/samples/matcher.h"

// The line, or the probe, that a profile has for an instruction at this location.
struct sample_location sample_location_of(struct sample_matcher *matcher, LLVMMetadataRef location);

// The records of the code that `location` is in, given those of the function that holds it. NULL if
// the profile has none; `root` may be NULL too. `keep` marks them, and their callers', as in place.
struct sample_function *sample_context_of(struct sample_matcher *matcher,
                                          struct sample_function *root, LLVMMetadataRef location,
                                          bool keep);

// Takes the mark off a context and all inside it.
void sample_unplace(struct sample_function *context);

// Turns each context of the function that is not in place into a plain call, and adds its records
// to the callee's own. False when memory runs out.
bool sample_settle(struct sample_matcher *matcher, struct sample_unit *unit);
