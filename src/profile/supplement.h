// Correcting counters with samples. Training may miss what production runs, and a compiler would
// then optimise those functions for size.
#pragma once

#include "format/summary.h"
#include "instr/model.h"
#include "sample/model.h"

struct supplement_options {
	float max_zero_share;  // with more zeros among its counters, a function is marked, not
	                       // scaled
	uint64_t min_counters; // smaller functions are left alone
	uint64_t cold_count;   // the largest count of a cold function; 0 takes it from the summary
	unsigned release;      // of the oldest LLVM that must read the result, or 0
};

// Raises the functions that are cold in `counters`, a merged profile, but not in `samples`.
struct pgokit_error *supplement_counters(struct instr_profile *counters,
                                         const struct sample_profile *samples,
                                         const struct summary *sample_summary,
                                         const struct supplement_options *options,
                                         const struct warnings *warnings);
