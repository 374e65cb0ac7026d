// Asks LLVM's inliner what calls would cost to inline, and whether they can be inlined at all.
#pragma once

#include "ir/module.h"

// LLVM subtracts this bonus from the cost of the only call to a static function.
enum {
	IR_LAST_CALL_BONUS = 15000
};

struct ir_inline_cost {
	LLVMValueRef call; // input: a direct call to a definition, with a debug location
	int cost;
	bool has_last_call_bonus;
	char refusal[64]; // why the call must not be inlined, or empty
};

// Fills in the other fields of each item from its `call`, for the module's target, and leaves the
// module as it was. This runs a pass over the whole module, so ask about all calls at once.
// `alwaysinline` is ignored, so such a call can get a refusal like any other.
struct pgokit_error *ir_inline_costs(struct ir_module *ir, struct ir_inline_cost *items,
                                     size_t len);

// Whether the release in use supports ir_inline_costs().
static inline bool ir_can_ask_costs(void)
{
	return llvm_release() >= LLVM_CALL_THRESHOLDS;
}
