// Turns noisy or partial block counts into block and edge counts that obey flow conservation. This
// is known as profile inference.
//
// The result is a minimum-cost flow: the cheapest correction of the measured counts, where each
// block has a cost for every unit added to or taken from its count. For example, if a block with
// count 100 branches to one with count 30 and one that was not measured, the latter gets 70.
//
// Two steps then refine that flow (see refine.h). A loop that ran but was never entered is entered
// once. Flow that no measurement decides is split evenly, and the arms of a simple branch share a
// correction in proportion to their counts.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// A graph can have this many blocks, and this many edges.
enum {
	FLOW_MAX_SIZE = 1 << 28
};

// A zeroed block has an unknown count, since changing it costs nothing.
struct flow_block {
	uint64_t count;
	uint16_t raise_cost, lower_cost; // for each unit above `count`, and each unit below it
	bool is_entry;                   // control can come from outside; implied for block 0
	bool is_exit; // control can leave; implied for a block without successors
};

// Returns a measured block with the default costs. Sampling misses executions more often than it
// invents them, so lowering a count costs more than raising it. To trust one block more than
// others, multiply both of its costs.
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

// For each block b, blocks[b] = entries[b] + its incoming edges = exits[b] + its outgoing edges.
// Blocks that are unreachable from every entry get 0. Flow leaves an infinite loop at the loop's
// last block in reverse postorder. When the measured counts add up to 2^60 or more, their lowest
// bits are dropped and the results saturate.
struct flow_counts {
	uint64_t *blocks, *entries, *exits; // one for each block
	uint64_t *edges;
	// The solver's work is limited to a multiple of the graph's size. This is set if it reached
	// that limit. The counts are then consistent, but may not be the cheapest correction.
	bool cut_short;
};

struct pgokit_error *flow_infer(const struct flow_graph *graph, struct flow_counts *out);

void flow_counts_free(struct flow_counts *counts);
