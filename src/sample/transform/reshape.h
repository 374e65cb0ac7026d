// Converts between context-sensitive, nested and flat sample profiles, and trims cold contexts.
//
// Each function takes a settled profile and leaves it settled.
#pragma once

#include "sample/model.h"

struct sample_cold_options {
	uint64_t threshold; // a context with a lower total is cold
	// Cold contexts are cut to this many innermost frames and summed. 0 disables this merging.
	size_t merged_frames;
	bool trim; // drop the contexts that are still cold after any merging
};

// The profile must have contexts.
struct pgokit_error *sample_reduce_cold_contexts(struct sample_profile *profile,
                                                 const struct sample_cold_options *options,
                                                 const struct warnings *warnings);

// Converts a context-sensitive profile to a nested one. Each context becomes an inlinee of its
// caller's context: [main:3 @ f] becomes f, inlined at line 3 of main. If the profile lacks the
// caller's context, the samples go to the function's base (context-free) profile. With
// `copy_into_base`, the base profile also gets a copy of the inlined samples. The profile must have
// contexts.
struct pgokit_error *sample_nest(struct sample_profile *profile, bool copy_into_base,
                                 const struct warnings *warnings);

// In a context-sensitive profile, sums the contexts of each function. In any other profile, turns
// inlinees into top-level functions and ordinary calls.
struct pgokit_error *sample_flatten(struct sample_profile *profile,
                                    const struct warnings *warnings);
