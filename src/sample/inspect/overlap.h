// The report of `overlap` for samples. Scripts parse it, so it is laid out as llvm-profdata's.
#pragma once

#include "base/buffer.h"
#include "sample/model.h"

struct sample_overlap_input {
	const struct sample_profile *profile; // settled
	const char *path;
	uint64_t hot_count; // the least count of a hot line
};

// Each of these puts functions of the test profile into the table that ends the report.
struct sample_overlap_options {
	const char *function;       // in both profiles, and the context contains it; may be NULL
	uint64_t value_cutoff;      // a line has at least this count
	uint64_t similarity_cutoff; // in both profiles, and less similar than this per million
};

struct pgokit_error *sample_overlap(const struct sample_overlap_input *base,
                                    const struct sample_overlap_input *test,
                                    const struct sample_overlap_options *options,
                                    struct buffer *out);
