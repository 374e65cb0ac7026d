// Computes the count of every block and edge from the few blocks that have counters.
#pragma once

#include "ir/profile/counters.h"

// The arrays are indexed like the blocks and edges of the CFG. All zeros is empty.
struct solved_counts {
	uint64_t *blocks, *edges;
};

// `values` has one count for each counter of `layout`. At least one of them must be nonzero.
struct pgokit_error *counter_solve(const struct ir_cfg *cfg, const struct ir_counter_layout *layout,
                                   const uint64_t *values, struct solved_counts *out);

void solved_counts_free(struct solved_counts *counts);
