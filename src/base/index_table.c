#include "base/index_table.h"

#include "base/memory.h"
#include "base/numbers.h"

enum {
	BATCH_SIZE = 32 // keys whose slots are fetched together
};

bool index_table_reserve(struct index_table *table, size_t total, const void *items, size_t len,
                         uint64_t (*key_of)(const void *items, size_t index))
{
	struct index_table grown = { .mask = 63 };

	if (index_table_has_room(table, total))
		return true;
	if (total > UINT32_MAX / 2)
		return false;
	while (total > grown.mask / 2)
		grown.mask = grown.mask * 2 + 1;
	if (!(grown.slots = mem_array((size_t)grown.mask + 1, sizeof(*grown.slots))))
		return false;
	free(table->slots);
	*table = grown;
	for (size_t first = 0; first < len; first += BATCH_SIZE) {
		size_t count = (size_t)min_u64(BATCH_SIZE, len - first), other;
		uint64_t keys[BATCH_SIZE];
		for (size_t i = 0; i < count; i++)
			index_table_prefetch(table, keys[i] = key_of(items, first + i));
		for (size_t i = 0; i < count; i++) {
			struct index_search search = index_table_search(table, keys[i]);
			while (index_table_next(table, &search, &other))
				continue;
			index_table_put(table, search, first + i);
		}
	}
	return true;
}

void index_table_free(struct index_table *table)
{
	free(table->slots);
	*table = (struct index_table){ 0 };
}
