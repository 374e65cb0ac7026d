// The spanning tree of the network simplex method, stored as a link-cut tree.
//
// Control flow graphs are long and thin, so their spanning trees are deep. Walking along tree paths
// would make each pivot linear in the size of the graph. Here a pivot takes amortised logarithmic
// time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One cost segment of an arc, seen in one direction. "Room" is residual capacity.
struct flow_link {
	int64_t room, back_room; // how much can be sent this way, and the other way
	int32_t cost;            // per unit sent this way
	uint32_t arc;            // the caller's index of the arc
	bool backward;           // whether this way is against the arc; flips with the link
};

// Vertex 0 is the root. The tree is strongly feasible: every link has room in the direction away
// from the root.
struct flow_tree {
	struct flow_tree_node *nodes;
	uint32_t vertices;
};

// Returns false when memory runs out.
bool flow_tree_init(struct flow_tree *tree, uint32_t vertices);
void flow_tree_free(struct flow_tree *tree);

// Makes `vertex` a child of `parent`, with `link` leading from the parent to the child. Call this
// once for each vertex but the root, before any of the functions below.
void flow_tree_attach(struct flow_tree *tree, uint32_t parent, uint32_t vertex,
                      struct flow_link link);

// Returns the vertex's potential: the cost of sending one unit from the root to it.
int64_t flow_tree_potential(struct flow_tree *tree, uint32_t vertex);

// Sends as much flow as fits around the cycle that runs along `link` from `from` to `to`, and back
// through the tree. Returns the leaving link, which that flow saturated. If it is `link` itself,
// the tree keeps its shape; otherwise `link` replaces it in the tree.
struct flow_link flow_tree_pivot(struct flow_tree *tree, uint32_t from, uint32_t to,
                                 struct flow_link link);

// Returns one of the tree's links, directed away from the root. The indexes from 1 to `vertices` -
// 1 give each link once, in no particular order.
struct flow_link flow_tree_link(struct flow_tree *tree, uint32_t index);
