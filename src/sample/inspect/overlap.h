// The `overlap` report for sample profiles. Scripts parse it, so its layout is llvm-profdata's.
#pragma once

#include "base/buffer.h"
#include "sample/model.h"

struct sample_overlap_input {
	const struct sample_profile *profile; // must be settled
	const char *path;
	uint64_t hot_count; // a line with at least this count is hot
};

// The report ends with a table of the test profile's functions that meet any of these conditions.
struct sample_overlap_options {
	// The function is in both profiles, and its name or context contains this. May be NULL.
	const char *function;
	// One of the function's lines has at least this count.
	uint64_t value_cutoff;
	// The function is in both profiles, and its similarity is below this, in parts per million.
	uint64_t similarity_cutoff;
};

struct pgokit_error *sample_overlap(const struct sample_overlap_input *base,
                                    const struct sample_overlap_input *test,
                                    const struct sample_overlap_options *options,
                                    struct buffer *out);
