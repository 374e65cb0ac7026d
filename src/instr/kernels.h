// The loops that every byte of a raw file goes through.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	KERNEL_MASK_ALIGNMENT = 32,
	KERNEL_BLOCK_SIZE = 64,
};

struct kernels {
	// Saturating. `counts` is in the host's byte order and need not be aligned.
	void (*add)(uint64_t *totals, const void *counts, size_t len);
	// Compares the bits that are set in `mask`, which repeats every `period` bytes. The period
	// is a multiple of KERNEL_MASK_ALIGNMENT, and `size` a multiple of 8.
	bool (*equal_masked)(const char *a, const char *b, size_t size, const char *mask,
	                     size_t period);
	// Lists the blocks that are not all zero, and counts them. `out` has room for all.
	size_t (*find_live)(const char *bytes, size_t blocks, uint32_t *out);
};

extern const struct kernels portable_kernels;

// The fastest set that this processor runs.
const struct kernels *best_kernels(void);
