// Copies of counters that store only their live blocks: the 64-byte blocks that are not all zeros.
//
// One run leaves most counters at zero, and merging is limited by memory bandwidth. Counters may be
// added only after the whole file has been validated. Packed together, the live blocks are small
// enough to stay in the processor's cache until then.
#pragma once

#include "base/io/input.h"
#include "base/memory.h"

// The blocks of any number of copies. All zeros is an empty store.
struct sparse_store {
	struct buffer blocks;
	VECTOR(uint32_t) live; // the index of each block in its copy's range
};

struct sparse_copy {
	size_t first, end;  // its blocks in the store, in ascending order
	uint64_t word_bits; // all its 8-byte words, ORed together
};

// Copies a range of the file, of at most 4 GiB. A last, partial block is filled up with zeros.
struct pgokit_error *sparse_copy_read(struct sparse_store *store, struct input *file,
                                      uint64_t offset, size_t size, struct sparse_copy *out);

// A run of counters in a copy. `from` is a byte offset in its range, and a multiple of 8.
struct sparse_run {
	size_t from, len;
	uint64_t *totals, weight;
};

// Adds the run's counters, times its weight, to its totals. `*hint` starts at the copy's first
// block and remembers where the last call ended, which saves a search if the runs ascend.
void sparse_copy_add(const struct sparse_store *store, const struct sparse_copy *copy,
                     struct sparse_run run, size_t *hint);

// Writes the live blocks to their places among the `size` zeros of `out`.
void sparse_copy_expand(const struct sparse_store *store, const struct sparse_copy *copy, char *out,
                        size_t size);

static inline void sparse_store_clear(struct sparse_store *store)
{
	store->blocks.len = store->live.len = 0;
}

void sparse_store_free(struct sparse_store *store);
