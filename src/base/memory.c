#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	// Two huge pages, so that a whole one fits at any alignment.
	LARGE_BLOCK_SIZE = 4 << 20
};

// The advice covers the block's first and last page too. Otherwise it would split the block's
// mapping, and realloc() could no longer move that without a copy.
void *mem_prefer_huge_pages(void *block, size_t size)
{
	if (block && size >= LARGE_BLOCK_SIZE) {
		size_t skew = (uintptr_t)block % (size_t)getpagesize();
		madvise((char *)block - skew, skew + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void mem_free_variable(void *address_of_pointer)
{
	void *pointer;

	memcpy((void *)&pointer, address_of_pointer, sizeof(pointer));
	free(pointer);
}

void *mem_array(size_t len, size_t item_size)
{
	return mem_prefer_huge_pages(calloc(len ? len : 1, item_size), len * item_size);
}

bool mem_grow(void *address_of_pointer, size_t *capacity, size_t needed, size_t item_size)
{
	size_t grown = *capacity * 2 > needed ? *capacity * 2 : needed;
	void *items;

	if (grown < 4)
		grown = 4;
	if (grown > SIZE_MAX / 2 / item_size)
		return false;
	memcpy((void *)&items, address_of_pointer, sizeof(items));
	void *moved = mem_prefer_huge_pages(realloc(items, grown * item_size), grown * item_size);
	if (!moved)
		return false;
	memcpy(address_of_pointer, (void *)&moved, sizeof(moved));
	*capacity = grown;
	return true;
}

void mem_sort(void *items, size_t len, size_t item_size, int (*compare)(const void *, const void *))
{
	if (len > 1)
		qsort(items, len, item_size, compare);
}
