// Figures derived from a sample profile, as LLVM defines them.
#pragma once

#include "format/summary.h"
#include "sample/model.h"

// Fills an empty summary, with the default cutoffs. All contexts of a function count as one
// function. Inlinees marked SAMPLE_COPIED_INTO_BASE are skipped, so that no sample counts twice.
struct pgokit_error *sample_summarize(const struct sample_profile *profile, struct summary *out);

// Estimates how often the function was entered from its first line or call site, like LLVM's
// getHeadSamplesEstimate(). Unlike `head`, this works for inlinees too.
uint64_t sample_entry_estimate(const struct sample_profile *profile,
                               const struct sample_function *function);

// The largest count of a line, inlinees included.
uint64_t sample_max_count(const struct sample_function *function);

// Adds up the contexts of each function in `by_name`, which must be empty. The summary of a profile
// with contexts is that of this sum. Returns false when memory runs out.
bool sample_sum_contexts(const struct sample_profile *profile, struct sample_profile *by_name);
