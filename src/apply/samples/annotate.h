// Inferring the counts of matched functions, and writing them into the module.
#pragma once

#include "apply/samples/match.h"

struct sample_annotate_options {
	bool no_inference;       // an edge weighs what was sampled at its end, consistent or not
	size_t max_call_targets; // in the record of one call
	struct remarks remarks;
};

struct pgokit_error *sample_annotate(struct ir_module *ir, const struct sample_matches *matches,
                                     const struct sample_annotate_options *options);
