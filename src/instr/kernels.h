// The inner loops of merging raw profiles, in a portable version and an AVX2 version.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	KERNEL_MASK_ALIGNMENT = 32,
	KERNEL_BLOCK_SIZE = 64,
};

struct kernels {
	// Adds `counts` to `totals`, with saturation. `counts` is in the host's byte order, and
	// need not be aligned.
	void (*add)(uint64_t *totals, const void *counts, size_t len);
	// Compares the bits that are set in `mask`, which repeats every `period` bytes. The period
	// is a multiple of KERNEL_MASK_ALIGNMENT, and `size` a multiple of 8.
	bool (*equal_masked)(const char *a, const char *b, size_t size, const char *mask,
	                     size_t period);
	// Writes the indexes of the blocks that are not all zero to `out`, and returns how many
	// there are. A block has KERNEL_BLOCK_SIZE bytes, and `out` needs room for `blocks`
	// indexes.
	size_t (*find_live)(const char *bytes, size_t blocks, uint32_t *out);
};

extern const struct kernels portable_kernels;

// Returns the fastest kernels that this processor supports.
const struct kernels *best_kernels(void);
