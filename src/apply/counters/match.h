// Pairing a module's functions with the records of an instrumentation profile.
#pragma once

#include "ir/profile/counters.h"

enum counter_outcome {
	COUNTERS_MATCHED,
	COUNTERS_ABSENT,         // the profile has no function of this name
	COUNTERS_HASH_MISMATCH,  // its control flow has changed
	COUNTERS_COUNT_MISMATCH, // the hash agrees, but the number of counters does not
	COUNTERS_AMBIGUOUS,   // it is static, and several of the profile's files could be this one
	COUNTERS_UNCOUNTABLE, // LLVM would not instrument it: it is naked, or far too large
};

struct counter_match {
	enum counter_outcome outcome;
	// The record that matched, or else the busiest one of that name. NULL if there is none.
	const struct instr_record *record;
	bool by_other_path; // the record's name spells the source path differently
	// Has at least `function`; `hash` too, if there is a record.
	struct ir_counter_layout layout;
	// The headers of irreducible loops. Like LLVM, we find them before any edge is split.
	VECTOR(LLVMBasicBlockRef) loop_headers;
};

// All zeros is empty. It points into the module and the profile.
struct counter_matches {
	struct counter_match *items; // one for each function definition, in order
	size_t len;
	// What the profile calls this source file, if not what the module does. If that is
	// ambiguous, `rival_source` is a second path that fits as well.
	struct str other_source, rival_source;
};

// Fails, saying why, unless the profile is one of IR-level counts.
struct pgokit_error *counter_check_profile(const struct instr_profile *profile);

// Writes no metadata, but splits the edges on which matched functions have counters.
// The profile's records must be sorted by name, as they are after a merge.
struct pgokit_error *counter_match(struct ir_module *ir, const struct instr_profile *profile,
                                   struct counter_matches *out);

void counter_matches_free(struct counter_matches *matches);
