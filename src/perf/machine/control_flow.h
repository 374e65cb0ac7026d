// The machine blocks of one function, and the ways between them.
#pragma once

#include "flow/flow.h"
#include "perf/machine/function_code.h"

// One without instructions stands for a jump table, which many jumps may share.
struct machine_block {
	size_t first, end; // instructions
	bool is_entry, is_exit;
};

// All zeros is an empty graph.
struct control_flow {
	VECTOR(struct machine_block) blocks;
	VECTOR(struct flow_edge) edges;
};

// Finds the blocks in decoded instructions, or else in the block address map. Without either, each
// instruction is a block of its own. False when memory runs out.
bool control_flow_build(const struct program *program, const struct function_code *code,
                        struct control_flow *out);

void control_flow_free(struct control_flow *graph);
