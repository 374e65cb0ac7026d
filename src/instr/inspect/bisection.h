// Splitting items into two halves, so that few groups have members in both.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct partition_groups {
	uint32_t *items;
	size_t len, capacity;
};

struct partition_item {
	uint64_t id;
	struct partition_groups groups; // no repeats; each is below `group_count`
	size_t rank;                    // for the caller's use
};

// Both lengths are 0 if no order of the items, or of any part of them, is better than another.
struct bisection {
	size_t left_len, right_len;
};

// Returns the table that bisectors need for up to `len` items, or NULL when memory runs out. The
// caller frees it.
float *bisection_logarithms(size_t len);

// The working memory of one thread. `logarithms` is borrowed. Returns NULL when memory runs out.
struct bisector *bisector_new(size_t group_count, const float *logarithms);
void bisector_free(struct bisector *b);

// Moves the left half to the front, and keeps the order within each half. There may be up to
// INT32_MAX items and groups. Returns false when memory runs out.
bool bisect(struct bisector *b, struct partition_item *items, size_t len, uint32_t seed,
            struct bisection *out);
