// Figures derived from a sample profile, as LLVM defines them.
#pragma once

#include "format/summary.h"
#include "sample/model.h"

// Fills an empty summary, with the default cutoffs. All contexts of a function count as one
// function, and inlinees that were copied into their base are not counted twice.
struct pgokit_error *sample_summarize(const struct sample_profile *profile, struct summary *out);

// How often the function was entered, judged by its first line or call site. Unlike `head`, this
// works for inlinees.
uint64_t sample_entry_estimate(const struct sample_profile *profile,
                               const struct sample_function *function);

// The largest count of a line, inlinees included.
uint64_t sample_max_count(const struct sample_function *function);
