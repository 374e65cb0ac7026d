// Many small allocations that are released together.
#pragma once

#include <stddef.h>

#include "base/str.h"

// All zeros is an empty arena.
struct arena {
	struct arena_block *blocks;
	size_t used; // bytes taken from the newest block
	struct adopted_block *adopted;
};

// Returns uninitialised, 8-byte-aligned memory. The result is NULL only when memory runs out, even
// if `len` is 0.
void *arena_array(struct arena *arena, size_t len, size_t item_size);

// Like arena_array(), but zeroes the memory.
void *arena_zeroed(struct arena *arena, size_t len, size_t item_size);

void *arena_copy(struct arena *arena, const void *items, size_t len, size_t item_size);

// Returns a NUL-terminated copy of `text`.
char *arena_text(struct arena *arena, struct str text);

// Takes over a block from malloc(), or NULL, to free it with the rest. If memory runs out, it
// returns false and the block is still the caller's.
bool arena_adopt(struct arena *arena, void *block);

// Forgets every allocation but keeps memory for the next ones, which saves page faults.
void arena_reset(struct arena *arena);

void arena_free(struct arena *arena);
