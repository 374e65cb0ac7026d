// A copy of a dump's counter section that stores only its live blocks: the 64-byte blocks that are
// not all zeros, and any partial block at the end.
//
// One run leaves most counters at zero, and merging is limited by memory bandwidth. Counters may be
// added only after the whole file has been validated. Packed together, the live blocks are small
// enough to stay in the processor's cache until then.
#pragma once

#include "base/io/input.h"
#include "base/memory.h"

// All zeros is an empty copy.
struct sparse_copy {
	size_t size;        // of the copied range, in bytes
	uint64_t word_bits; // all its whole 8-byte words, ORed together
	struct buffer blocks;
	VECTOR(uint32_t) live; // the index in the range of each block, ascending
};

// Replaces the contents with a range of the file.
struct pgokit_error *sparse_copy_read(struct sparse_copy *copy, struct input *file, uint64_t offset,
                                      size_t size);

// Adds `len` counters to `totals`, starting at the byte offset `from`, which is a multiple of 8.
// `*hint` starts at 0 and remembers where the last call ended, which saves a binary search when the
// calls come in ascending order.
void sparse_copy_add(const struct sparse_copy *copy, size_t from, size_t len, uint64_t *totals,
                     size_t *hint);

// Returns the whole range with its zeros restored, or NULL when memory runs out. The caller frees
// it.
char *sparse_copy_expand(const struct sparse_copy *copy);

void sparse_copy_free(struct sparse_copy *copy);
