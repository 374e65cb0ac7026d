// A random sample of temporal traces that is the same for any number of threads.
//
// This is weighted reservoir sampling (Efraimidis and Spirakis). Each trace gets a pseudo-random
// key, and the traces with the smallest keys are kept. The key is derived from the input's position
// and the trace's index, so the order in which threads add traces does not matter.
#pragma once

#include "instr/model.h"

struct sampled_trace {
	struct instr_trace trace; // owns its hashes
	double key;
	size_t input, index;
};

// Set the two limits and zero the rest.
struct trace_sample {
	uint64_t capacity, max_length;
	VECTOR(struct sampled_trace) traces;
	uint64_t seen;
};

// `position` is the input's index in the list of inputs. Both functions return false when memory
// runs out.
bool trace_sample_add(struct trace_sample *sample, const struct instr_profile *input,
                      uint64_t weight, size_t position);

// Copies the sample in input order.
bool trace_sample_finish(struct trace_sample *sample, struct instr_profile *out);

void trace_sample_free(struct trace_sample *sample);
