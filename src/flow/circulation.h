// Minimum-cost circulation, where each arc's cost bends once.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	FLOW_TOTAL_BITS = 60
}; // the targets of all arcs must add up to less than 2 to this power

// Arcs have no upper limit.
struct flow_arc {
	uint32_t from, to;
	int64_t target;
	uint16_t reward; // for each unit up to the target
	uint16_t cost;   // of each unit beyond it
	int64_t flow;    // 0 at first
};

// Sets the flow of each arc. Every arc must start at vertex 0 or at the end of an earlier arc, and
// every vertex but 0 must be the end of one. False when memory runs out.
bool flow_circulate(struct flow_arc *arcs, size_t arc_count, uint32_t vertices, bool *cut_short);
