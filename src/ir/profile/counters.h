// Finds out where `clang -fprofile-generate` puts its counters and value profiling sites.
//
// This runs LLVM's instrumentation pass, records what the pass inserted, and removes that again.
// Only the empty blocks remain that the pass put on critical edges to hold counters.
#pragma once

#include "instr/model.h"
#include "ir/cfg.h"
#include "ir/module.h"

// A counter counts how often a block ran, or how often a select's condition was true.
struct ir_counter {
	LLVMBasicBlockRef block;
	LLVMValueRef select; // NULL for the block's own counter
};

// The counters and value sites of one function. To initialise it, set `function` and zero the rest.
struct ir_counter_layout {
	LLVMValueRef function;
	uint64_t hash;                      // the pass's hash of the control flow graph
	VECTOR(struct ir_counter) counters; // empty if LLVM skips the function as too large
	VECTOR(LLVMValueRef) sites[VALUE_KIND_COUNT];
	VECTOR(LLVMBasicBlockRef) added_blocks;
};

// How the program was instrumented.
struct ir_counter_style {
	bool entries, loop_entries, vtables;
};

// Fills in the layouts, which must be in the same order as their functions are in the module.
struct pgokit_error *ir_find_counters(struct ir_module *ir, struct ir_counter_style style,
                                      struct ir_counter_layout *const *layouts, size_t len);

// Removes the added blocks again, for a function that will get no counts. This also empties the
// layout's list of counters.
void ir_forget_counters(struct ir_counter_layout *layout);

void ir_counter_layout_free(struct ir_counter_layout *layout);

// Whether the module already has profile instrumentation.
bool ir_is_instrumented(const struct ir_module *ir);

enum ir_edge_kind {
	IR_EDGE_PLAIN,
	IR_EDGE_UNSPLITTABLE, // cannot hold a new block, so it may lack a counter that it needs
	IR_EDGE_SUSPEND,      // suspends a coroutine; instrumentation treats it as never taken
};

enum ir_edge_kind ir_edge_kind(const struct ir_cfg *cfg, size_t edge);

// Whether the block ends in a computed goto.
bool ir_is_computed_jump(const struct ir_block *block);
