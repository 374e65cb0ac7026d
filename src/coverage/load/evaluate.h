// Putting a profile's counts on the regions of each candidate record.
#pragma once

#include "coverage/load/counts.h"
#include "coverage/load/gather.h"

enum verdict {
	VERDICT_COUNTED,
	VERDICT_SUPERSEDED, // a placeholder for a function that the profile has from another unit
	VERDICT_MISMATCHED, // The profile has the name, but from other code.
	VERDICT_NO_REGIONS,
};

// What a group of twins have in common. The first of them is evaluated for all.
struct original {
	size_t candidate;
	const struct function_counts *counts; // NULL if the profile has no record that fits
	bool is_known;                        // The profile has the name.

	struct covered_function function; // without a name, and empty if it has no regions
	enum verdict verdict;
	bool has_failed; // The first of these has the error that evaluate_candidates() returns.
	bool is_placeholder;
	bool has_run;         // Some count is not zero.
	bool has_negative;    // See `struct calculator`.
	bool lacks_decisions; // See decisions_evaluate().
};

// All zeros is an empty one.
struct evaluation {
	VECTOR(struct original) originals;
	uint32_t *original_of; // an index for each candidate
};

// The functions' arrays go into the coverage's arenas.
struct pgokit_error *evaluate_candidates(const struct gathering *gathering,
                                         const struct profile_counts *profile,
                                         struct coverage *coverage, struct evaluation *out);

void evaluation_free(struct evaluation *evaluation);
