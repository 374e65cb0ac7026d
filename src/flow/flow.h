// Turns noisy or partial block counts into block and edge counts that obey flow conservation.
//
// The result is a minimum-cost flow: the cheapest correction of the measured counts, where each
// block has a price for every unit added to or taken from its count. Two steps follow. A loop that
// ran but was never entered is given one entry, and flow that no measurement steers is split
// evenly; the arms of a simple branch share a correction in proportion to their counts.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
	FLOW_MAX_SIZE = 1 << 28
}; // of blocks, and of edges

// All zeros is a block whose count is unknown: both prices are 0.
struct flow_block {
	uint64_t count;
	uint16_t raise_cost, lower_cost;
	bool is_entry; // control can come from outside; implied for block 0
	bool is_exit;  // control can leave; implied for a block without successors
};

// The usual prices. Sampling misses executions more often than it invents them, so lowering is the
// dearer. Multiply both to trust one block more than others.
static inline struct flow_block flow_measured(uint64_t count)
{
	return (struct flow_block){ .count = count,
		                    .raise_cost = count ? 10 : 11,
		                    .lower_cost = 20 };
}

// Several edges may join the same two blocks, and a block may be its own successor.
struct flow_edge {
	uint32_t from, to;
	uint16_t cost; // of each unit; 1 marks an edge to avoid unless the counts call for it
};

struct flow_graph {
	const struct flow_block *blocks;
	size_t block_count;
	const struct flow_edge *edges;
	size_t edge_count;
};

// blocks[b] = entries[b] + its incoming edges = exits[b] + its outgoing edges. Blocks that no entry
// leads to get 0. A loop without a way out is left at its last block. When the measured counts add
// up to 2^60 or more, their lowest bits are dropped and results saturate.
struct flow_counts {
	uint64_t *blocks, *entries, *exits; // one for each block
	uint64_t *edges;
	// The work is limited to a multiple of the graph's size. If that ran out, the counts are
	// consistent but may not be the cheapest correction.
	bool cut_short;
};

struct pgokit_error *flow_infer(const struct flow_graph *graph, struct flow_counts *out);

void flow_counts_free(struct flow_counts *counts);
