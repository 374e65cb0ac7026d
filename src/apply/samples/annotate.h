// Inferring the counts of matched functions, and writing them into the module.
#pragma once

#include "apply/samples/match.h"

struct sample_annotate_options {
	bool no_inference;       // give each edge its target block's samples, even if inconsistent
	size_t max_call_targets; // how many to list in the "VP" metadata of one call
	struct remarks remarks;
};

struct pgokit_error *sample_annotate(struct ir_module *ir, const struct sample_matches *matches,
                                     const struct sample_annotate_options *options);
