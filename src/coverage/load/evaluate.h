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

// What became of a candidate.
struct evaluation {
	enum verdict verdict;
	uint64_t name_key; // the hash of the function's name in the output
	bool is_placeholder;
	bool has_run;         // Some count is not zero.
	bool has_negative;    // See `struct calculator`.
	bool lacks_decisions; // See decisions_evaluate().
};

// Sets `coverage->functions` and `out` to have an item for each candidate. A function that is not
// counted may have nothing but its name.
struct pgokit_error *evaluate_candidates(const struct gathering *gathering,
                                         const struct profile_counts *profile,
                                         struct coverage *coverage, struct evaluation *out);
