// Adjacency lists, block order, entries and exits of a flow graph.
#pragma once

#include "flow/flow.h"

#define FLOW_NONE UINT32_MAX

// Adjacency lists in compressed sparse row form. The indexes of block b's edges are in `edges`,
// from start[b] up to but not including start[b + 1].
struct flow_adjacency {
	uint32_t *start, *edges;
};

// Declares `edge`, and loops over the indexes of the block's edges with it.
#define FLOW_FOR_EDGES(edge, adjacency, block)                                                     \
	for (uint32_t at_ = (adjacency)->start[block], edge;                                       \
	     at_ < (adjacency)->start[(block) + 1] && ((edge) = (adjacency)->edges[at_], true);    \
	     at_++)

struct flow_shape {
	const struct flow_graph *graph;
	struct flow_adjacency successors, predecessors;
	uint32_t *order;    // the reachable blocks, in reverse postorder
	size_t reachable;   // the length of `order`
	uint32_t *position; // of each block in `order`, or FLOW_NONE if it is unreachable
	bool *is_exit;      // by block; every reachable block has a path to an exit
};

// Returns false when memory runs out. The caller must free the shape either way.
bool flow_shape_init(struct flow_shape *shape, const struct flow_graph *graph);
void flow_shape_free(struct flow_shape *shape);

static inline bool flow_is_entry(const struct flow_graph *graph, uint32_t block)
{
	return block == 0 || graph->blocks[block].is_entry;
}

static inline bool flow_is_measured(const struct flow_block *block)
{
	return block->raise_cost || block->lower_cost;
}
