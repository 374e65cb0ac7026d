// The two loops that every byte of a raw file goes through.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	KERNEL_MASK_ALIGNMENT = 32
};

struct kernels {
	// Saturating. `counts` is in the host's byte order and need not be aligned.
	void (*add)(uint64_t *totals, const void *counts, size_t len);
	// Compares the bits that are set in `mask`, which repeats every `period` bytes. The period
	// is a multiple of KERNEL_MASK_ALIGNMENT, and `size` a multiple of 8.
	bool (*equal_masked)(const char *a, const char *b, size_t size, const char *mask,
	                     size_t period);
};

extern const struct kernels portable_kernels;

// The fastest set that this processor runs.
const struct kernels *best_kernels(void);
