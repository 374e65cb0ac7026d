// The MC/DC decisions of one function: which conditions each has, and where its bits are.
#pragma once

#include "coverage/load/counts.h"
#include "coverage/model.h"

struct decision_input {
	const struct mapping *mapping;
	const struct function_counts *counts; // NULL if the function never ran
	bool is_of_llvm_18;                   // as far as the profile's version tells
	struct arena *scratch;
};

// Sets the function's decisions. `*is_whole` is cleared if a decision is left out because the
// mapping lacks some of its conditions, or shows as never run because the profile lacks its bits.
// The errors are ERROR_INVALID, and do not name the place.
struct pgokit_error *decisions_evaluate(const struct decision_input *input, struct arena *arena,
                                        struct covered_function *function, bool *is_whole);
