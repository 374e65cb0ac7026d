// The metadata that passes a profile to the optimiser: branch weights, entry counts and the profile
// summary.
#pragma once

#include "format/summary.h"
#include "ir/module.h"

// Whether the instruction is a terminator that has several successors and can carry branch weights.
bool ir_takes_branch_weights(LLVMValueRef instruction);

// Sets "branch_weights". A terminator takes one count for each successor, a select takes two with
// the true case first, and a call takes one. If any count needs more than 32 bits, all are divided
// by the same number.
struct pgokit_error *ir_set_weights(const struct ir_module *ir, LLVMValueRef instruction,
                                    const uint64_t *counts, size_t len);

// Sets "function_entry_count". `imports` are the name hashes of the functions that ThinLTO should
// import for this one, and are written in the order given.
struct pgokit_error *ir_set_entry_count(const struct ir_module *ir, LLVMValueRef function,
                                        uint64_t count, const uint64_t *imports, size_t import_len);

// Returns false if the function has no entry count, or one that stands for "unknown".
bool ir_entry_count(const struct ir_module *ir, LLVMValueRef function, uint64_t *out);

enum ir_summary_kind {
	IR_SUMMARY_COUNTERS,
	IR_SUMMARY_CONTEXT_COUNTERS,
	IR_SUMMARY_SAMPLES,
	IR_SUMMARY_PARTIAL_SAMPLES, // a function without samples is unknown rather than cold
};

// Sets the module's profile summary, replacing any earlier one. `summary` must be finished, so that
// it has its cutoff entries.
struct pgokit_error *ir_set_summary(const struct ir_module *ir, enum ir_summary_kind kind,
                                    const struct summary *summary);

// Whether a profile has been applied to the module.
bool ir_has_summary(const struct ir_module *ir);
