// Solves the minimum-cost circulation problem for arcs with convex, piecewise linear costs of two
// segments: an arc earns a reward for each unit of flow up to its target, and pays for each unit
// beyond it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The targets of all arcs must add up to less than 2 to this power.
enum {
	FLOW_TOTAL_BITS = 60
};

// An arc can carry any amount of flow that is not negative.
struct flow_arc {
	uint32_t from, to;
	int64_t target;
	uint16_t reward; // for each unit up to the target
	uint16_t cost;   // of each unit beyond it
	int64_t flow;    // must be 0 on input
};

// Sets the flow of each arc so that every vertex passes on what it receives, at the least total
// cost. Every arc must start at vertex 0 or at the end of an earlier arc, and every vertex but 0
// must be the end of some arc.
//
// `*cut_short` says whether the solver reached its work limit, in which case the flow is conserved
// but may not be the cheapest. Returns false when memory runs out.
bool flow_circulate(struct flow_arc *arcs, size_t arc_count, uint32_t vertices, bool *cut_short);
