// Estimates execution counts from timer samples, wherever traces have not seen the time.
#pragma once

#include "perf/data/recorded_counts.h"
#include "perf/machine/function_code.h"

// What the traces have yielded in the code that they cover. It converts timer samples to their
// scale. All zeros means that there are no traces.
struct trace_yield {
	double samples, starts, instructions;
};

// Call it for each binary of a recording, so that they all get one scale.
void trace_yield_add(struct trace_yield *yield, const struct recorded_counts *recorded);

// Raises the instructions' `count` and the function's `entries` by what the traces have missed, and
// sets the instructions' `estimated`.
struct pgokit_error *estimate_counts(const struct program *program, struct trace_yield yield,
                                     struct function_code *code);
