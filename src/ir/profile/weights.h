// The metadata through which a profile steers the optimiser: weights, entry counts, the summary.
#pragma once

#include "format/summary.h"
#include "ir/module.h"

// Whether the instruction is a terminator with a choice that can be weighted.
bool ir_takes_branch_weights(LLVMValueRef instruction);

// One count for each successor; two for a select, true first; one for a call. Counts that need
// more than 32 bits are all divided by the same number.
struct pgokit_error *ir_set_weights(const struct ir_module *ir, LLVMValueRef instruction,
                                    const uint64_t *counts, size_t len);

// `imports` are the name hashes of functions that ThinLTO should import for this one, in order.
struct pgokit_error *ir_set_entry_count(const struct ir_module *ir, LLVMValueRef function,
                                        uint64_t count, const uint64_t *imports, size_t import_len);

// False if the function has none.
bool ir_entry_count(const struct ir_module *ir, LLVMValueRef function, uint64_t *out);

enum ir_summary_kind {
	IR_SUMMARY_COUNTERS,
	IR_SUMMARY_CONTEXT_COUNTERS,
	IR_SUMMARY_SAMPLES,
	IR_SUMMARY_PARTIAL_SAMPLES, // a function without samples is unknown rather than cold
};

// Replaces the module's summary. `summary` must be finished.
struct pgokit_error *ir_set_summary(const struct ir_module *ir, enum ir_summary_kind kind,
                                    const struct summary *summary);

// Whether a profile has been applied to the module.
bool ir_has_summary(const struct ir_module *ir);
