// One MC/DC decision as a binary decision diagram. Each condition is a node with an edge for false
// and one for true, and each path from node 0 to an outcome is a test vector. A running program
// sets one bit for each path that it takes.
#pragma once

#include "coverage/model.h"

enum {
	DECISION_MAX_VECTORS = 16384 // that ran; finding the pairs takes their square
};

struct diagram_node {
	uint16_t next_if[2]; // NO_CONDITION is the outcome of the same value
	uint32_t column;     // its place among the decision's conditions
	uint32_t waiting;    // the edges into it that have not been numbered
	uint64_t width;      // the number of paths into it
	uint64_t offsets[2]; // what each edge adds to the number of a path
};

struct diagram {
	struct diagram_node *nodes; // by the id of the condition
	uint32_t node_count;
	uint64_t path_count; // It saturates.
};

// Makes the diagram of `count` conditions in the arena, and numbers its paths as clang 19 and later
// do. The errors are ERROR_INVALID, and do not name the place.
struct pgokit_error *diagram_build(const struct mapped_region *const *conditions, uint32_t count,
                                   struct arena *arena, struct diagram *out);

// The bits of one decision in a function's bitmap.
struct path_bits {
	const uint8_t *bitmap;
	uint64_t first;
	// A path's bit is not at its number, but at the mask of the ids of its true conditions.
	bool is_by_mask;
};

// Gives `decision`, whose conditions are there, the vectors that ran and its independence pairs.
// The bitmap must be long enough.
struct pgokit_error *diagram_read_vectors(const struct diagram *diagram, struct path_bits bits,
                                          struct arena *scratch, struct arena *arena,
                                          struct decision *decision);
