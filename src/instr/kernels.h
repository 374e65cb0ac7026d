// The inner loops of merging raw profiles, in a portable version and an AVX2 version.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	KERNEL_PATTERN_ALIGNMENT = 4,
	KERNEL_MAX_PATTERN = 36,
	KERNEL_BLOCK_SIZE = 64,
};

// How to compare 8-byte words. It repeats after `len` of them, a multiple of
// KERNEL_PATTERN_ALIGNMENT.
struct word_pattern {
	uint64_t moves[KERNEL_MAX_PATTERN]; // is first added to the known word, unless that is 0
	uint64_t masks[KERNEL_MAX_PATTERN]; // the bits that must then be equal
	size_t len;
};

// Blocks of KERNEL_BLOCK_SIZE bytes, packed together, each with its index among all blocks.
struct live_blocks {
	char *bytes;
	uint32_t *indexes;
};

struct kernels {
	// Adds `counts` to `totals`, with saturation. `counts` is in the host's byte order, and
	// need not be aligned.
	void (*add)(uint64_t *totals, const void *counts, size_t len);
	// Compares `size` bytes, a multiple of 8, with those known, in the way that the pattern
	// says.
	bool (*equal_by_pattern)(const char *bytes, const char *known, size_t size,
	                         const struct word_pattern *pattern);
	// Returns how many bytes at the start are equal, counting whole 8-byte words only.
	size_t (*match_length)(const char *a, const char *b, size_t size);
	// Copies the blocks that are not all zero to `out`, which needs room for all, and returns
	// how many there are. Indexes start at `first`. Every 8-byte word is ORed into
	// `*word_bits`.
	size_t (*pack_live)(const char *bytes, size_t blocks, uint32_t first,
	                    struct live_blocks out, uint64_t *word_bits);
	// Adds blocks of counts as `add` does. `totals` is where the first of them goes.
	void (*add_live)(uint64_t *totals, struct live_blocks live, size_t len);
};

extern const struct kernels portable_kernels;

// Returns the fastest kernels that this processor supports.
const struct kernels *best_kernels(void);
