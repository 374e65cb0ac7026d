// Asks LLVM which block counts it derives from entry counts and branch weights.
#pragma once

#include "ir/module.h"

struct ir_estimate {
	LLVMValueRef function; // must have an entry count
	double total;          // the sum of the counts that LLVM derives for its blocks
};

// Fills in each `total`. The module must have no profile summary yet, and the caller must set one
// afterwards. That is because LLVM returns its answer in a module flag. The flag cannot be removed,
// so it is renamed "ProfileSummary", for ir_set_summary() to overwrite.
struct pgokit_error *ir_estimate_totals(struct ir_module *ir, struct ir_estimate *estimates,
                                        size_t len);
