// The sum of many outlines. Profiles of one program list nearly the same items in the same order,
// so the next item of the sum is usually the one to add to, and one comparison confirms that.
//
// The functions that return a bool return false when memory runs out.
#pragma once

#include "sample/merge/outline.h"

enum {
	SAMPLE_OUTLINE_SIZE_CLASSES = 4 * 64
};

// All zeros is an empty sum.
struct sample_outline_sum {
	VECTOR(struct sample_outline) functions; // each is sorted
	struct table index;                      // from the address of a name to its function
	struct sample_outline scratch;
	// The outlines' memory. malloc() would strand what they outgrow in the heap of each thread.
	struct arena arena;
	struct sample_spare_block *spare_blocks[SAMPLE_OUTLINE_SIZE_CLASSES];
	bool saturated;
};

// Adds `weight` times the functions of `batch`, whose counts it may overwrite. What does not suit
// the sum is added to `rest` instead, without the weight.
bool sample_outline_sum_add(struct sample_outline_sum *sum, struct sample_batch *batch,
                            uint64_t weight, struct sample_profile *rest);

// Moves the sum into a profile.
bool sample_outline_sum_finish(struct sample_outline_sum *sum, struct sample_profile *profile);

void sample_outline_sum_free(struct sample_outline_sum *sum);
