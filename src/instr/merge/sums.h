// A set of running sums, in flat arrays that the record table lays out. They saturate at 2^64 -
// 1.
//
// The functions that return bool return false when memory runs out.
#pragma once

#include "instr/merge/record_table.h"
#include "instr/value_sums.h"

// All zeros is empty.
struct instr_sums {
	VECTOR(uint64_t) counters;
	VECTOR(uint8_t) bitmap;
	// How often each record with value sites was added, stored at the index of its first site:
	// 0, 1, or 2 for more than once. It decides how ties between values are broken; see
	// finish.c.
	VECTOR(uint8_t) visits;
	struct value_sums values;
	struct listed_values listed; // scratch
};

// Extends the arrays with zeros.
bool instr_sums_reserve(struct instr_sums *sums, struct instr_places size);

static inline void instr_sums_visit(struct instr_sums *sums, size_t first_site)
{
	sums->visits.items[first_site] = sums->visits.items[first_site] ? 2 : 1;
}

// Pseudo counts are markers and cannot be added, so the hotter one wins and the weight is ignored.
void instr_sums_add_counters(struct instr_sums *sums, size_t at, const uint64_t *counts, size_t len,
                             bool is_pseudo, uint64_t weight);

// `entries[i]` is the record table's entry for record i of the profile.
bool instr_sums_add_profile(struct instr_sums *sums, const struct instr_profile *profile,
                            const struct instr_entry *entries, uint64_t weight);

// Adds another set. `into` must already be extended to the size of the record table.
bool instr_sums_combine(struct instr_sums *into, const struct instr_sums *from,
                        const struct instr_record_table *record_table);

void instr_sums_free(struct instr_sums *sums);
