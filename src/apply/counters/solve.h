// Computes the count of every block and edge from the few blocks that have counters.
#pragma once

#include "ir/profile/counters.h"

#define COUNTED_SELECT UINT32_MAX

struct counted_edge {
	uint32_t from, to;
	enum ir_edge_kind kind;
};

// A function's control flow and the places of its counters, as plain data that outlives the module.
struct counted_graph {
	size_t block_count;
	struct {
		struct counted_edge *items;
		size_t len;
	} edges;
	struct {
		uint32_t *items; // each counter's block, or COUNTED_SELECT
		size_t len;
	} counters;
};

// The arrays are indexed like the blocks and edges of the CFG. All zeros is empty.
struct solved_counts {
	uint64_t *blocks, *edges;
};

// Allocates the graph in `arena`. Returns false when memory runs out.
bool counted_graph_make(const struct ir_cfg *cfg, const struct ir_counter_layout *layout,
                        struct arena *arena, struct counted_graph *out);

// In both functions, `values` has one count for each counter. At least one of them must be nonzero.
struct pgokit_error *counted_graph_solve(const struct counted_graph *graph, const uint64_t *values,
                                         struct solved_counts *out);
struct pgokit_error *counter_solve(const struct ir_cfg *cfg, const struct ir_counter_layout *layout,
                                   const uint64_t *values, struct solved_counts *out);

void solved_counts_free(struct solved_counts *counts);
