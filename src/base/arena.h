// Many small allocations that are released together.
#pragma once

#include <stddef.h>

#include "base/str.h"

// All zeros is an empty arena.
struct arena {
	struct arena_block *blocks;
	size_t used; // of the newest block
};

// Uninitialised, 8-aligned and non-NULL even for no items. NULL when memory runs out.
void *arena_array(struct arena *arena, size_t len, size_t item_size);

// The same, zeroed.
void *arena_zeroed(struct arena *arena, size_t len, size_t item_size);

void *arena_copy(struct arena *arena, const void *items, size_t len, size_t item_size);

// A NUL-terminated copy.
char *arena_text(struct arena *arena, struct str text);

// Forgets every allocation but keeps memory for the next ones, which saves page faults.
void arena_reset(struct arena *arena);

void arena_free(struct arena *arena);
