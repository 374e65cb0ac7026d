// Estimates execution counts from timer samples.
#pragma once

#include "perf/machine/function_code.h"

enum {
	// The count of a block that has one sample per instruction.
	COUNT_PER_SAMPLE = 1000
};

// Sets each instruction's `count`, and the function's `entries`, from the instructions' `samples`.
struct pgokit_error *estimate_counts(const struct program *program, struct function_code *code);
