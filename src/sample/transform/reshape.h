// Moving samples between calling contexts, inlined calls and plain functions.
//
// Each of these takes a settled profile and leaves it settled.
#pragma once

#include "sample/model.h"

struct sample_cold_options {
	uint64_t threshold; // a context with a lower total is cold
	// Cold contexts are cut to this many frames and added up; 0 leaves them as they are.
	size_t merged_frames;
	bool trim; // drop those that are cold even then
};

// The profile must have contexts.
struct pgokit_error *sample_reduce_cold_contexts(struct sample_profile *profile,
                                                 const struct sample_cold_options *options,
                                                 const struct warnings *warnings);

// Makes each context an inlined call of its caller's context or, if the profile lacks that, part of
// the plain function. With `copy_into_base`, the plain function gets the inlined ones as well.
// The profile must have contexts.
struct pgokit_error *sample_nest(struct sample_profile *profile, bool copy_into_base,
                                 const struct warnings *warnings);

// Adds up the contexts of each function or, if there are none, turns inlined calls into real ones.
struct pgokit_error *sample_flatten(struct sample_profile *profile,
                                    const struct warnings *warnings);
