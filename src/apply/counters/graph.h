// A directed graph with adjacency lists for both successors and predecessors.
#pragma once

#include "ir/cfg.h"

#define GRAPH_NONE SIZE_MAX

struct graph_edges {
	const size_t *items; // edge numbers, in rising order
	size_t len;
};

// The adjacency lists for one direction. The edges at node N run from edges[starts[N]] up to, but
// not including, edges[starts[N + 1]].
struct graph_side {
	size_t *starts, *edges;
};

// All zeros is an empty graph.
struct graph {
	size_t node_count;
	const struct ir_edge *edges; // borrowed
	struct graph_side out, in;
};

// Returns false when memory runs out. The caller must free the graph either way.
bool graph_init(struct graph *graph, size_t node_count, const struct ir_edge *edges, size_t len);

static inline struct graph_edges graph_edges_at(const struct graph_side *side, size_t node)
{
	return (struct graph_edges){ side->edges + side->starts[node],
		                     side->starts[node + 1] - side->starts[node] };
}

// Lists the nodes that are reachable from node 0 in reverse postorder, and returns how many there
// are. `order` needs room for every node. Returns 0 when memory runs out.
size_t graph_reverse_postorder(const struct graph *graph, size_t *order);

void graph_free(struct graph *graph);
