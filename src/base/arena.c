#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

// AddressSanitizer sees only whole blocks, unless it is told which bytes are in use.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
	FIRST_BLOCK_SIZE = 4096
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	_Alignas(8) char bytes[];
};

struct adopted_block {
	struct adopted_block *older;
	void *block;
};

void *arena_array(struct arena *arena, size_t len, size_t item_size)
{
	struct arena_block *block = arena->blocks;
	size_t size;

	if (__builtin_mul_overflow(len, item_size, &size) || size > SIZE_MAX / 4)
		return NULL;
	size += -size & 7;
	if (!block || block->size - arena->used < size) {
		// Pages that are never touched cost nothing, so doubling wastes no real memory.
		size_t block_size = size + (block ? block->size * 2 : FIRST_BLOCK_SIZE);
		if (!(block = mem_prefer_huge_pages(malloc(sizeof(*block) + block_size),
		                                    block_size)))
			return NULL;
		block->older = arena->blocks;
		block->size = block_size;
		ASAN_POISON_MEMORY_REGION(block->bytes, block_size);
		arena->blocks = block;
		arena->used = 0;
	}
	ASAN_UNPOISON_MEMORY_REGION(block->bytes + arena->used, len * item_size);
	arena->used += size;
	return block->bytes + arena->used - size;
}

void *arena_zeroed(struct arena *arena, size_t len, size_t item_size)
{
	void *items = arena_array(arena, len, item_size);

	return items ? memset(items, 0, len * item_size) : NULL;
}

void *arena_copy(struct arena *arena, const void *items, size_t len, size_t item_size)
{
	void *copy = arena_array(arena, len, item_size);

	if (copy && len)
		memcpy(copy, items, len * item_size);
	return copy;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;
		free(block);
		block = older;
	}
}

char *arena_text(struct arena *arena, struct str text)
{
	char *copy = arena_zeroed(arena, text.len + 1, 1);

	if (copy && text.len)
		memcpy(copy, text.data, text.len);
	return copy;
}

bool arena_adopt(struct arena *arena, void *block)
{
	const struct adopted_block link = { arena->adopted, block };
	struct adopted_block *copy = arena_copy(arena, &link, 1, sizeof(link));

	if (copy)
		arena->adopted = copy;
	return copy != NULL;
}

static void free_adopted(struct arena *arena)
{
	for (; arena->adopted; arena->adopted = arena->adopted->older)
		free(arena->adopted->block);
}

void arena_reset(struct arena *arena)
{
	free_adopted(arena);
	if (arena->blocks) {
		free_blocks(arena->blocks->older);
		arena->blocks->older = NULL;
		ASAN_POISON_MEMORY_REGION(arena->blocks->bytes, arena->used);
	}
	arena->used = 0;
}

void arena_free(struct arena *arena)
{
	free_adopted(arena);
	free_blocks(arena->blocks);
	*arena = (struct arena){ 0 };
}
