// The profile summary, from which compilers take their hot and cold thresholds.
#pragma once

#include "base/buffer.h"
#include "base/memory.h"

enum {
	SUMMARY_SCALE = 1000000, // cutoffs are parts per million
	SUMMARY_DEFAULT_CUTOFF_COUNT = 16,
	SUMMARY_HOT_CUTOFF = 990000,
	SUMMARY_COLD_CUTOFF = 999999,
};

extern const uint32_t summary_default_cutoffs[SUMMARY_DEFAULT_CUTOFF_COUNT];

// One row of the detailed summary (LLVM's ProfileSummaryEntry). The `blocks` largest counts are
// needed to reach the share `cutoff` of the total, and the smallest of them is `min_count`.
struct summary_entry {
	uint64_t cutoff, min_count, blocks;
};

// All zeros is an empty summary. Add counts, finish it, then read `entries`.
struct summary {
	uint64_t functions, blocks;
	uint64_t max_function_count, max_count, max_internal_count;
	uint64_t total; // saturates
	VECTOR(struct summary_entry) entries;

	VECTOR(uint64_t) counts; // those that are not 0, until it is finished
	bool failed;
};

// Updates `blocks`, `max_count` and `total`. The other figures depend on the kind of profile.
void summary_add_count(struct summary *summary, uint64_t count);

// Does the same for each of the counts, and returns the largest of them.
uint64_t summary_add_counts(struct summary *summary, const uint64_t *counts, size_t len);

// `cutoffs` must be in rising order.
struct pgokit_error *summary_finish(struct summary *summary, const uint32_t *cutoffs, size_t len);

// Copies a finished summary into an empty one.
struct pgokit_error *summary_copy(const struct summary *summary, struct summary *out);

// Returns the `min_count` of the first entry whose cutoff is at least `cutoff`, or 0 if there is no
// such entry.
uint64_t summary_threshold(const struct summary *summary, uint32_t cutoff);

// What `show --detailed-summary` prints, for every kind of profile.
void summary_print_entries(const struct summary *summary, struct buffer *out);

void summary_free(struct summary *summary);
