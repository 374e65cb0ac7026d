// What a recording says about one binary, by the addresses that it was linked at. Its size depends
// on how much code ran, and not on for how long.
#pragma once

#include "base/memory.h"
#include "base/table.h"

// Stands for any address in another file.
#define OUTSIDE UINT64_MAX

struct pair_count {
	uint64_t from, to, count;
};

struct pair_counts {
	struct pair_count *items;
	size_t len, capacity;
	struct table index;
};

// All zeros is an empty tally.
struct recorded_counts {
	struct pair_counts hits;     // where samples without branches fell; `to` is 0
	struct pair_counts runs;     // the first and last instruction between two taken branches
	struct pair_counts branches; // taken, and into the binary

	uint64_t samples, samples_inside; // without branches
	uint64_t traces, traces_inside;   // samples with branches
	uint64_t lost;
};

// False when memory runs out.
bool pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count);

// Sorts by `from`, then `to`. Nothing may be added afterwards.
void pair_counts_finish(struct pair_counts *counts);

void pair_counts_free(struct pair_counts *counts);
void recorded_counts_free(struct recorded_counts *recorded);
