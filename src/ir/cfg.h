// A function's control flow as numbered blocks and edges.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "ir/llvm/api.h"

struct ir_edge {
	size_t from, to;
};

struct ir_block {
	LLVMBasicBlockRef ref;
	LLVMValueRef terminator;
	size_t first_edge, edge_count; // one for each successor, in the terminator's order
};

// A zeroed struct is an empty graph. Blocks are in the function's order, so block 0 is the entry. A
// switch with several cases that lead to the same block has an edge for each case.
struct ir_cfg {
	VECTOR(struct ir_block) blocks;
	VECTOR(struct ir_edge) edges;
	struct table index; // from an LLVMBasicBlockRef to its number
};

// Builds the graph of a function, replacing what `cfg` held.
struct pgokit_error *ir_cfg_build(struct ir_cfg *cfg, LLVMValueRef function);

// The number of a block of the function.
size_t ir_cfg_block_index(const struct ir_cfg *cfg, LLVMBasicBlockRef block);

// The number of the block that holds an instruction of the function.
size_t ir_cfg_block_of(const struct ir_cfg *cfg, LLVMValueRef instruction);

void ir_cfg_free(struct ir_cfg *cfg);
