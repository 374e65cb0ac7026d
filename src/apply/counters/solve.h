// From the few blocks that have counters to the count of every block and edge.
#pragma once

#include "ir/profile/counters.h"

// Indexed like the graph's blocks and edges. All zeros is empty.
struct solved_counts {
	uint64_t *blocks, *edges;
};

// `values` has one count for each counter of `layout`, and not all are zero.
struct pgokit_error *counter_solve(const struct ir_cfg *cfg, const struct ir_counter_layout *layout,
                                   const uint64_t *values, struct solved_counts *out);

void solved_counts_free(struct solved_counts *counts);
