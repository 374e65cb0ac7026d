#include "base/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void place(struct table *table, struct table_slot slot)
{
	size_t mask = table->capacity - 1;
	size_t position = table_home(slot.key) & mask;

	while (table->slots[position].value)
		position = (position + 1) & mask;
	table->slots[position] = slot;
	table->len++;
}

bool table_reserve(struct table *table, size_t total)
{
	struct table grown = { .capacity = 16 };

	if (total <= table->capacity / 4 * 3)
		return true;
	if (total > SIZE_MAX / 4)
		return false;
	while (total > grown.capacity / 4 * 3)
		grown.capacity *= 2;
	if (!(grown.slots = mem_array(grown.capacity, sizeof(*grown.slots))))
		return false;
	for (size_t i = 0; i < table->capacity; i++)
		if (table->slots[i].value)
			place(&grown, table->slots[i]);
	free(table->slots);
	*table = grown;
	return true;
}

static bool add_value(struct table *table, uint64_t key, uintptr_t value)
{
	if (!table_reserve(table, table->len + 1))
		return false;
	place(table, (struct table_slot){ key, value });
	return true;
}

bool table_add(struct table *table, uint64_t key, const void *pointer)
{
	return add_value(table, key, (uintptr_t)pointer);
}

bool table_add_index(struct table *table, uint64_t key, size_t index)
{
	return add_value(table, key, index + 1);
}

void table_clear(struct table *table)
{
	if (table->len)
		memset(table->slots, 0, table->capacity * sizeof(*table->slots));
	table->len = 0;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
