// The sum of many outlines. Profiles of one program list nearly the same items in the same order,
// so the next item of the sum is usually the one to add to, and one comparison confirms that.
//
// The functions that return a bool return false when memory runs out.
#pragma once

#include "sample/merge/outline.h"

// All zeros is an empty sum.
struct sample_outline_sum {
	VECTOR(struct sample_outline) functions; // each is sorted
	struct table index;                      // from the address of a name to its function
	struct sample_outline scratch;
	bool saturated;
};

// Adds `weight` times the functions of `batch`, whose counts it may overwrite. What does not suit
// the sum is added to `rest` instead, without the weight.
bool sample_outline_sum_add(struct sample_outline_sum *sum, struct sample_batch *batch,
                            uint64_t weight, struct sample_profile *rest);

// Adds the sum to a profile. After that it may only be freed.
bool sample_outline_sum_finish(struct sample_outline_sum *sum, struct sample_profile *profile);

void sample_outline_sum_free(struct sample_outline_sum *sum);
