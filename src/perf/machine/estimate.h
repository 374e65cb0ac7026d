// Estimates execution counts from timer samples, wherever traces have not seen the time.
#pragma once

#include "perf/data/mapped_files.h"
#include "perf/machine/function_code.h"

// What the traces have yielded in the code that they cover. It converts timer samples to their
// scale. All zeros means that there are no traces.
struct trace_yield {
	double samples, starts, instructions;
};

// This is for all the binaries of a finished recording together, so that they get one scale.
struct trace_yield trace_yield_of(const struct mapped_files *files);

// Raises the instructions' `count` and the function's `entries` by what the traces have missed, and
// sets the instructions' `estimated`.
struct pgokit_error *estimate_counts(const struct program *program, struct trace_yield yield,
                                     struct function_code *code);
