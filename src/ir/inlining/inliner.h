// Inlines the calls that the caller chooses, and no others. LLVM hardly checks here whether a call
// is safe to inline, so ask ir_inline_costs() first.
#pragma once

#include "base/memory.h"
#include "ir/module.h"

// A declaration that temporarily replaces a function as the callee of its own recursive calls.
struct ir_stand_in {
	LLVMValueRef function, declaration;
};

struct ir_inliner {
	struct ir_module *ir;
	VECTOR(LLVMValueRef) always_functions; // those whose `alwaysinline` is temporarily removed
	VECTOR(struct ir_stand_in) stand_ins;
};

// Prepares the module for inlining. Call ir_inliner_end() afterwards, even if this fails.
struct pgokit_error *ir_inliner_begin(struct ir_inliner *inliner, struct ir_module *ir);

// Gives a direct call to a definition a label, which must not be 0. Any copies of the call that
// inlining makes have the same label.
void ir_inliner_label(struct ir_inliner *inliner, LLVMValueRef call, size_t label);

// Returns the call's label, or 0 if it has none.
size_t ir_inliner_label_of(LLVMValueRef call);

// Chooses a call for the next run. The call must not be inside a function that the same run inlines
// somewhere else.
void ir_inliner_choose(struct ir_inliner *inliner, LLVMValueRef call);

// Inlines the chosen calls. Each run visits every function, so choose many at a time.
struct pgokit_error *ir_inliner_run(struct ir_inliner *inliner);

// Cancels the choice of a call, and returns whether it was chosen. After a run, a call that is
// still chosen is one that LLVM could not inline.
bool ir_inliner_take_back(LLVMValueRef call);

// Removes the labels, and restores `alwaysinline` attributes and recursive calls.
void ir_inliner_end(struct ir_inliner *inliner);
