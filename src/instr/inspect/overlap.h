// The report of `overlap` for counters. Scripts parse it, so it is laid out as llvm-profdata's.
#pragma once

#include "base/buffer.h"
#include "instr/model.h"

struct instr_overlap_options {
	const char *base_path, *test_path;
	bool context_sensitive; // which records of an IR profile are compared
	// A function gets a report of its own if its name contains `function`, which may be NULL,
	// or if one of its counts in the test profile reaches `value_cutoff`.
	const char *function;
	uint64_t value_cutoff;
};

// This modifies both profiles. They keep only the records that were compared, with duplicate
// records added together.
struct pgokit_error *instr_overlap(struct instr_profile *base, struct instr_profile *test,
                                   const struct instr_overlap_options *options, struct buffer *out);
