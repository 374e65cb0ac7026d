// How often each instruction and call of a program ran.
#pragma once

#include "perf/data/recorded_counts.h"
#include "perf/machine/function_code.h"

// All zeros is empty.
struct code_counts {
	struct function_code *items; // the functions that the recording touches, by address
	size_t len, capacity;
	struct pair_counts calls; // from an instruction to the start of a function; sorted
	bool is_per_instruction;  // no blocks are known, so a count is only one instruction's
	                          // samples
};

struct pgokit_error *counts_compute(const struct program *program,
                                    const struct recorded_counts *recorded,
                                    struct code_counts *out);

// NULL if the address is in none of the functions.
struct function_code *counts_find(const struct code_counts *counts, uint64_t address);

void counts_free(struct code_counts *counts);
