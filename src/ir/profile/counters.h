// Where `clang -fprofile-generate` puts its counters and value sites.
//
// LLVM's instrumentation pass is asked, and its work is then taken out again. What remains are the
// empty blocks that it put on critical edges to hold counters.
#pragma once

#include "instr/model.h"
#include "ir/cfg.h"
#include "ir/module.h"

// A counter counts the runs of a block, or the times that a select took its first value.
struct ir_counter {
	LLVMBasicBlockRef block;
	LLVMValueRef select; // NULL for the block's own counter
};

// All zeros but `function` is an empty layout.
struct ir_counter_layout {
	LLVMValueRef function;
	uint64_t hash;
	VECTOR(struct ir_counter) counters; // none if LLVM declines the function as too large
	VECTOR(LLVMValueRef) sites[VALUE_KIND_COUNT];
	VECTOR(LLVMBasicBlockRef) added_blocks;
};

// How the program was instrumented.
struct ir_counter_style {
	bool entries, loop_entries, vtables;
};

// Fills in layouts whose `function` is set. They must be in the module's order.
struct pgokit_error *ir_find_counters(struct ir_module *ir, struct ir_counter_style style,
                                      struct ir_counter_layout *const *layouts, size_t len);

// Takes out the added blocks, for a function that gets no counts. The counters are then lost.
void ir_forget_counters(struct ir_counter_layout *layout);

void ir_counter_layout_free(struct ir_counter_layout *layout);

// Whether the module already counts its own runs.
bool ir_is_instrumented(const struct ir_module *ir);

enum ir_edge_kind {
	IR_EDGE_PLAIN,
	IR_EDGE_UNSPLITTABLE, // no block can be put on it, so it may lack a counter that it needs
	IR_EDGE_SUSPEND,      // a coroutine's pause, which counting treats as never taken
};

enum ir_edge_kind ir_edge_kind(const struct ir_cfg *cfg, size_t edge);

// Whether the block ends in a computed goto.
bool ir_is_computed_jump(const struct ir_block *block);
