// The calls from one profiled binary into the others.
#pragma once

#include "perf/machine/counts.h"

struct foreign_call {
	struct pair_count call; // from a call instruction to the start of a function in `callee`
	const struct program *callee;
};

struct foreign_calls {
	struct foreign_call *items; // sorted by the address of the call
	size_t len, capacity;
};

// `callees` has the program for each binary that `recorded->exits` can name, or NULL if that is not
// profiled. Returns false when memory runs out.
bool foreign_calls_find(const struct program *program, const struct recorded_counts *recorded,
                        const struct code_counts *counts, const struct program *const *callees,
                        size_t callee_count, struct foreign_calls *out);
