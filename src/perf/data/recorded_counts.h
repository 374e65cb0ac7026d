// The samples and branches of a recording, aggregated for one binary by link-time address. Their
// size depends on how much code ran, and not on how long it ran.
#pragma once

#include "base/memory.h"
#include "base/table.h"

// Stands for any address in another file.
#define OUTSIDE UINT64_MAX

// An address in another binary is packed together with that binary's index, which has the top bits.
#define FOREIGN_ADDRESS_BITS 44
#define FOREIGN_ADDRESS_MASK ((UINT64_C(1) << FOREIGN_ADDRESS_BITS) - 1)

// Returns OUTSIDE if the two do not fit.
static inline uint64_t foreign_place(uint64_t binary, uint64_t address)
{
	bool fits = address <= FOREIGN_ADDRESS_MASK && !(binary >> (64 - FOREIGN_ADDRESS_BITS));

	return fits ? binary << FOREIGN_ADDRESS_BITS | address : OUTSIDE;
}

struct pair_count {
	uint64_t from, to, count;
};

struct pair_counts {
	struct pair_count *items;
	size_t len, capacity;
	struct table index;
};

// All zeros is empty. A trace is a sample with a branch stack, which comes from the hardware or
// from look-ahead tracing.
struct recorded_counts {
	struct pair_counts hits; // the addresses of samples without a branch stack; `to` is 0
	// The ranges of code that ran between two consecutive taken branches. `from` is the first
	// instruction, and `to` is the last.
	struct pair_counts runs;
	struct pair_counts branches; // the taken branches whose target is in the binary
	// The taken branches from this binary into another that is counted; `to` is a
	// foreign_place().
	struct pair_counts exits;
	// Where the weighted look-ahead traces start; `to` is 0. Each trace counts once here, and
	// as often as its weight says in `runs` and `branches`.
	struct pair_counts starts;

	// The *_inside fields count only those that are in the binary. The others are totals of the
	// whole recording, and so are the same for each of its binaries. None is weighted.
	uint64_t samples, samples_inside; // samples without a branch stack
	uint64_t traces, traces_inside;   // samples with a branch stack
	uint64_t runs_inside;
	uint64_t lost;
};

// Returns false when memory runs out.
bool pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count);

// Sorts by `from`, then `to`. Nothing may be added afterwards.
void pair_counts_finish(struct pair_counts *counts);

void pair_counts_free(struct pair_counts *counts);

// Calls pair_counts_finish() on each part.
void recorded_counts_finish(struct recorded_counts *recorded);
void recorded_counts_free(struct recorded_counts *recorded);
