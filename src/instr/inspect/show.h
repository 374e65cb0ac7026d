// The report of `show`. Scripts parse it, so it follows llvm-profdata 22 to the byte.
#pragma once

#include "base/buffer.h"
#include "format/summary.h"
#include "instr/model.h"

struct instr_show_options {
	bool all_functions;
	const char *function; // shows names that contain it; may be NULL
	bool counts, context_sensitive, covered, text;
	bool values[VALUE_KIND_COUNT];
	uint64_t top_count;
	uint64_t value_cutoff;
	bool list_below_cutoff;
	bool detailed_summary, hot_functions;
	const uint32_t *cutoffs; // ascending; if empty, the defaults are used
	size_t cutoff_count;
	uint32_t hot_cutoff;
	bool binary_ids, version, traces;
	// The totals to print for a profile that holds only the functions to show, or else NULL.
	const struct summary *summary;
};

// Names are looked up in the profile's pool, which should hold no other profile's.
struct pgokit_error *instr_show(const struct instr_profile *profile,
                                const struct instr_show_options *options,
                                const struct warnings *warnings, struct buffer *out);
