// The control flow graph of one function's machine code.
#pragma once

#include "flow/flow.h"
#include "perf/machine/function_code.h"

// A block without instructions can stand for a jump table, which many jumps may share.
struct machine_block {
	size_t first, end; // the range of its instructions, as indices
	bool is_entry, is_exit;
};

// All zeros is an empty graph.
struct control_flow {
	VECTOR(struct machine_block) blocks;
	VECTOR(struct flow_edge) edges;
};

// Builds the graph from the decoded instructions, or else from the block address map. If neither is
// available, each instruction becomes a block of its own. Returns false when memory runs out.
bool control_flow_build(const struct program *program, const struct function_code *code,
                        struct control_flow *out);

void control_flow_free(struct control_flow *graph);
