// Judges a profile against a program's code.
#pragma once

#include "explain/findings/findings.h"

// Fills in all but the problems, for which see problems.h.
struct pgokit_error *findings_make(struct findings *findings);

// The steps of findings_make(), which return false when memory runs out. It calls judge_counters()
// or judge_samples(), then list_losses() and list_gaps().
bool judge_counters(struct findings *findings);
bool judge_samples(struct findings *findings);
bool list_losses(struct findings *findings);
bool list_gaps(struct findings *findings);

// Returns the samples on the lines of a function and its inlinees, as judge_samples() counts them.
uint64_t count_samples(const struct sample_function *function);
