// What the optimiser will make of entry counts and branch weights.
#pragma once

#include "ir/module.h"

struct ir_estimate {
	LLVMValueRef function; // must have an entry count
	double total;          // the sum of the counts that LLVM derives for its blocks
};

// Fills in each `total`. The module must have no profile summary yet, and must be given one
// afterwards: LLVM answers in a module flag, which cannot be removed and so becomes the summary's.
struct pgokit_error *ir_estimate_totals(struct ir_module *ir, struct ir_estimate *estimates,
                                        size_t len);
