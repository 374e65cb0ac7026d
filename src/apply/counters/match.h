// Pairs a module's functions with the records of an instrumentation profile.
#pragma once

#include "ir/profile/counters.h"

enum counter_outcome {
	COUNTERS_MATCHED,
	COUNTERS_ABSENT,         // the profile has no function of this name
	COUNTERS_HASH_MISMATCH,  // the function's control flow has changed
	COUNTERS_COUNT_MISMATCH, // the hash agrees, but the number of counters does not
	// The function is static, and several source files in the profile could be its file.
	COUNTERS_AMBIGUOUS,
	// LLVM would not instrument the function, because it is naked or far too large.
	COUNTERS_UNCOUNTABLE,
};

struct counter_match {
	enum counter_outcome outcome;
	// The record that matched, or else the record of that name with the largest sum of counts.
	// NULL if the profile has no record of that name.
	const struct instr_record *record;
	bool by_other_path; // the record's name spells the source path differently
	// `layout.function` is always set. `layout.hash` is set if there is a record.
	struct ir_counter_layout layout;
	// The headers of irreducible loops. Like LLVM, we find them before any edge is split.
	VECTOR(LLVMBasicBlockRef) loop_headers;
};

// All zeros is an empty list. The matches point into the module and the profile.
struct counter_matches {
	struct counter_match *items; // one for each function definition, in order
	size_t len;
	// The profile's path for this source file, if it differs from the module's. If the choice
	// is ambiguous, `rival_source` is a second path that fits equally well.
	struct str other_source, rival_source;
};

// Fails with an explanation unless the profile has IR-level execution counts.
struct pgokit_error *counter_check_profile(const struct instr_profile *profile);

// Sets `out` to one of the names that a profile may have for the function. Try them from attempt 0
// on. Returns false if there are no more, or if `out` has failed.
bool counter_spell_name(const struct ir_module *ir, LLVMValueRef function, unsigned attempt,
                        struct buffer *out);

// Whether the profile might have the module's static functions under another path. Only then does
// counter_match() need records other than those with the names of counter_spell_name().
struct pgokit_error *counter_source_may_have_moved(const struct ir_module *ir,
                                                   const struct instr_profile *profile, bool *out);

// Writes no metadata, but does split the critical edges on which matched functions have counters.
// The profile's records must be sorted by name, as they are after a merge.
struct pgokit_error *counter_match(struct ir_module *ir, const struct instr_profile *profile,
                                   struct counter_matches *out);

void counter_matches_free(struct counter_matches *matches);
