// The spanning tree of the network simplex method, as a link-cut tree.
//
// Control flow graphs are long and thin, so their spanning trees are deep. Walking them would make
// each pivot linear in the graph; here it takes amortised logarithmic time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An arc as seen in one direction.
struct flow_link {
	int64_t room, back_room; // how much can be sent this way, and the other way
	int32_t cost;            // of a unit sent this way
	uint32_t arc;            // the caller's number for it
	bool backward;           // the caller's note, inverted whenever the direction is
};

// Vertex 0 is the root. Every link has room in the direction away from it.
struct flow_tree {
	struct flow_tree_node *nodes;
	uint32_t vertices;
};

// False when memory runs out.
bool flow_tree_init(struct flow_tree *tree, uint32_t vertices);
void flow_tree_free(struct flow_tree *tree);

// Call once for each vertex but the root, before anything below. `link` leads to `vertex`.
void flow_tree_attach(struct flow_tree *tree, uint32_t parent, uint32_t vertex,
                      struct flow_link link);

// The cost of sending a unit from the root to `vertex`.
int64_t flow_tree_potential(struct flow_tree *tree, uint32_t vertex);

// Sends all that fits along `link` and back through the tree. One link of that cycle is then full
// and stays or goes out of the tree; it is returned.
struct flow_link flow_tree_pivot(struct flow_tree *tree, uint32_t from, uint32_t to,
                                 struct flow_link link);

// The tree's links, in no order, for `index` from 1 up to the number of vertices.
struct flow_link flow_tree_link(struct flow_tree *tree, uint32_t index);
