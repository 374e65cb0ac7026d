// Inlining chosen calls, and no others. LLVM checks next to nothing here: see inline_cost.h.
#pragma once

#include "base/memory.h"
#include "ir/module.h"

struct ir_stand_in {
	LLVMValueRef function, declaration;
};

struct ir_inliner {
	struct ir_module *ir;
	VECTOR(LLVMValueRef) always_functions;
	VECTOR(struct ir_stand_in) stand_ins;
};

// Call ir_inliner_end() even on failure.
struct pgokit_error *ir_inliner_begin(struct ir_inliner *inliner, struct ir_module *ir);

// Numbers a direct call of a definition, from 1. The copies that inlining makes of it keep the
// number.
void ir_inliner_label(struct ir_inliner *inliner, LLVMValueRef call, size_t label);

// 0 for a call without one.
size_t ir_inliner_label_of(LLVMValueRef call);

// Never choose a call inside a function that is itself to be inlined by the same run.
void ir_inliner_choose(struct ir_inliner *inliner, LLVMValueRef call);

// Inlines the chosen calls. Each run visits every function, so choose many at a time.
struct pgokit_error *ir_inliner_run(struct ir_inliner *inliner);

// Whether the call is still chosen, because LLVM could not inline it. It then no longer is.
bool ir_inliner_take_back(LLVMValueRef call);

// Takes the labels off and restores `alwaysinline`.
void ir_inliner_end(struct ir_inliner *inliner);
