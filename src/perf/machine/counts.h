// Computes how often each instruction and each call of a program ran.
#pragma once

#include "perf/machine/estimate.h"

// All zeros is empty.
struct code_counts {
	struct function_code *items; // the functions in the recording, sorted by address
	size_t len, capacity;
	struct pair_counts calls; // from a call instruction to its callee's start; sorted
	// No basic blocks are known, so each count reflects only that instruction's own samples.
	bool is_per_instruction;
};

struct pgokit_error *counts_compute(const struct program *program,
                                    const struct recorded_counts *recorded,
                                    struct trace_yield yield, struct code_counts *out);

// Returns the function that contains the address, or NULL.
struct function_code *counts_find(const struct code_counts *counts, uint64_t address);

void counts_free(struct code_counts *counts);
