// Execution counts from samples of time.
#pragma once

#include "perf/machine/function_code.h"

enum {
	// The count of an instruction that has one sample.
	COUNT_PER_SAMPLE = 1000
};

// Sets the instructions' counts and the function's entries from the instructions' samples.
struct pgokit_error *estimate_counts(const struct program *program, struct function_code *code);
