// Sums of value profiles: one flat hash table for all sites, filled in batches.
//
// A file touches thousands of slots at random. Knowing a whole batch lets them be prefetched.
#pragma once

#include "instr/model.h"

// A value as a file lists it. Those of one site are adjacent, and numbered from 0.
struct listed_value {
	uint64_t value, count;
	uint32_t site;
	uint16_t position;
	uint8_t kind;
};

struct listed_values {
	struct listed_value *items;
	size_t len, capacity;
};

// Different addresses can resolve to one value, as all those outside the program do. Such repeats
// stay apart, since their sum would pass for one hot target: `rank` numbers them by falling count.
struct value_sum {
	uint64_t value, count;
	uint32_t site;
	uint16_t rank;     // from 1; 0 marks a free slot
	uint16_t position; // where it was first listed
};

// All zeros is empty. Counts saturate.
struct value_sums {
	struct value_sum *slots;
	size_t len, capacity;
};

// Both are false when memory runs out. `places`, unless NULL, translates the numbers of the sites.
bool value_sums_add(struct value_sums *sums, const struct listed_value *values, size_t len,
                    const uint32_t *places, uint64_t weight);
bool value_sums_combine(struct value_sums *into, const struct value_sums *from);

void value_sums_free(struct value_sums *sums);
