// The blocks of a dump's counters that are not all zeros.
//
// One run leaves most counters at zero, and merging is bound by memory traffic. Packed together,
// the rest stay in the processor's cache until the file has been checked and they can be added.
#pragma once

#include "base/io/input.h"
#include "base/memory.h"

// All zeros is an empty one.
struct sparse_copy {
	size_t size;        // of the range
	uint64_t word_bits; // all its whole 8-byte words, ORed together
	struct buffer blocks;
	VECTOR(uint32_t) live; // the numbers of those blocks, rising; see KERNEL_BLOCK_SIZE
};

// Replaces the contents with a range of the file.
struct pgokit_error *sparse_copy_read(struct sparse_copy *copy, struct input *file, uint64_t offset,
                                      size_t size);

// Adds the `len` counters at byte `from`, a multiple of 8, to `totals`. `*hint` starts at 0 and
// makes calls in rising order quick.
void sparse_copy_add(const struct sparse_copy *copy, size_t from, size_t len, uint64_t *totals,
                     size_t *hint);

// The whole range, for the caller to free. NULL when memory runs out.
char *sparse_copy_expand(const struct sparse_copy *copy);

void sparse_copy_free(struct sparse_copy *copy);
