#include "base/memory.h"

#include <stdint.h>
#include <string.h>

void mem_free_variable(void *address_of_pointer)
{
	void *pointer;

	memcpy((void *)&pointer, address_of_pointer, sizeof(pointer));
	free(pointer);
}

void *mem_array(size_t len, size_t item_size)
{
	return calloc(len ? len : 1, item_size);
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
	void *moved = realloc(items, grown * item_size);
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
