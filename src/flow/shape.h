// Adjacency lists, block order, entries and exits of a flow graph.
#pragma once

#include "flow/flow.h"

#define FLOW_NONE UINT32_MAX

// The numbers of block b's edges are edges[start[b]] up to edges[start[b + 1]].
struct flow_adjacency {
	uint32_t *start, *edges;
};

#define FLOW_FOR_EDGES(edge, adjacency, block)                                                     \
	for (uint32_t at_ = (adjacency)->start[block], edge;                                       \
	     at_ < (adjacency)->start[(block) + 1] && ((edge) = (adjacency)->edges[at_], true);    \
	     at_++)

struct flow_shape {
	const struct flow_graph *graph;
	struct flow_adjacency successors, predecessors;
	uint32_t *order; // the reachable blocks, in reverse postorder
	size_t reachable;
	uint32_t *position; // of each block in `order`, or FLOW_NONE
	bool *is_exit;      // every reachable block leads to one
};

// False when memory runs out. Free the shape either way.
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
