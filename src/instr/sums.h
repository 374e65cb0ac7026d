// One thread's running sums, laid out as the catalog says. They saturate at 2^64 - 1.
//
// The bools are false when memory runs out.
#pragma once

#include "instr/catalog.h"

// Different addresses can resolve to one value, as all those outside the program do. Such repeats
// stay apart, since their sum would pass for one hot target: `rank` numbers them by falling count.
struct value_sum {
	size_t site;
	uint64_t value, count;
	uint32_t rank;
	uint32_t position; // in the site that it first came from
};

// All zeros is empty.
struct instr_sums {
	VECTOR(uint64_t) counters;
	VECTOR(uint8_t) bitmap;
	VECTOR(uint8_t) visits; // at a record's first site: 0, 1, or 2 for more
	VECTOR(struct value_sum) values;
	struct table value_index;
	VECTOR(struct value_sum) scratch;
};

// Extends the arrays with zeros.
bool instr_sums_reserve(struct instr_sums *sums, struct instr_places size);

// `sites` are those of one record, and `first` is the place of its first.
bool instr_sums_add_sites(struct instr_sums *sums, size_t first, const struct instr_shape *shape,
                          const struct value_site *sites, uint64_t weight);

bool instr_sums_add_record(struct instr_sums *sums, const struct instr_entry *entry,
                           const struct instr_record *record, uint64_t weight);

// Adds another thread's sums. `into` must have the catalog's size.
bool instr_sums_combine(struct instr_sums *into, const struct instr_sums *from,
                        const struct instr_catalog *catalog);

void instr_sums_free(struct instr_sums *sums);
