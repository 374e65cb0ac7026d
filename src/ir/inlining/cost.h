// What LLVM's inliner makes of a call.
#pragma once

#include "ir/module.h"

// LLVM takes this much off the cost of the only call to a static function.
enum {
	IR_LAST_CALL_BONUS = 15000
};

struct ir_inline_cost {
	LLVMValueRef call; // given: a direct call of a definition, with a debug location
	int cost;
	bool has_last_call_bonus;
	char refusal[64]; // why the call must not be inlined, or empty
};

// Fills in the rest of each item, for the module's target, and leaves the module as it was. It
// takes a pass over the whole module, so ask once. `alwaysinline` does not silence a refusal.
struct pgokit_error *ir_inline_costs(struct ir_module *ir, struct ir_inline_cost *items,
                                     size_t len);
