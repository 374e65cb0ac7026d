// Sums of value profiles, in one array and one hash index that all value sites share.
//
// Adding a file touches thousands of sums at random. Values are therefore added in batches, so that
// all the sums of a batch can be prefetched first.
#pragma once

#include "instr/model.h"

// One value and its count, as an input lists it. The values of one site are adjacent, and
// `position` numbers them from 0.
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

// The sum for one value at one site.
//
// A site can list a value more than once, because different addresses can resolve to the same name
// hash. In particular, all addresses outside the program become 0. Such repeats are kept separate,
// since their sum would look like one hot target. `rank` numbers them by descending count, and only
// equal ranks are added together. For example, the counts {9, 2} and {4, 1} for value 0 merge to
// {13, 3}. Memop sizes are not addresses, so their repeats are simply added.
struct value_sum {
	uint64_t value, count;
	uint32_t site;
	uint16_t rank;     // from 1
	uint16_t position; // where it was first listed
};

// All zeros is empty. Counts saturate.
struct value_sums {
	struct value_sum *items; // in the order in which they were first listed
	size_t len, capacity;
	struct index_table index;
};

// Both functions return false when memory runs out. Unless `places` is NULL, it maps the site
// numbers in `values` to the site numbers of the sums.
bool value_sums_add(struct value_sums *sums, const struct listed_value *values, size_t len,
                    const uint32_t *places, uint64_t weight);
bool value_sums_combine(struct value_sums *into, const struct value_sums *from);

void value_sums_free(struct value_sums *sums);
