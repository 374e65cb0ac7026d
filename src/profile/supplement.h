// Supplementing an instrumentation profile with a sample profile, as llvm-profdata's
// --supplement-instr-with-sample does. A training run may miss code that is hot in production, and
// the compiler would then optimise those functions for size.
#pragma once

#include "format/summary.h"
#include "instr/model.h"
#include "sample/model.h"

struct supplement_options {
	// A function with a larger share of zero counters gets a pseudo count, and is not scaled.
	float max_zero_share;
	uint64_t min_counters; // smaller functions are left alone
	uint64_t cold_count;   // the largest count of a cold function; 0 takes it from the summary
	unsigned release;      // of the oldest LLVM that must read the result, or 0
};

// Finds the functions that are cold in `counters`, a merged profile, but warm or hot in `samples`.
// Their counts are scaled up, or replaced with a pseudo count if too many of them are zero.
struct pgokit_error *supplement_counters(struct instr_profile *counters,
                                         const struct sample_profile *samples,
                                         const struct summary *sample_summary,
                                         const struct supplement_options *options,
                                         const struct warnings *warnings);
