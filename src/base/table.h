// A hash table from 64-bit keys to pointers or indexes. It uses open addressing with linear
// probing.
//
// A key may be present several times. So a caller whose real key is longer (a name, say) stores
// its hash here and checks each candidate that table_next() offers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
	uint64_t key;
	uintptr_t value; // 0 marks a free slot
};

// All zeros is an empty table.
struct table {
	struct table_slot *slots;
	size_t len, capacity; // the capacity is 0 or a power of two
};

struct table_search {
	uint64_t key;
	size_t position;
};

// Returns the position at which probing for `key` starts, before it is reduced to the capacity.
// This is Fibonacci hashing: one multiplication is enough to spread addresses and small integers.
static inline size_t table_home(uint64_t key)
{
	return (size_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

static inline struct table_search table_search(uint64_t key)
{
	return (struct table_search){ key, table_home(key) };
}

static inline void table_prefetch(const struct table *table, uint64_t key)
{
	if (table->len)
		__builtin_prefetch(&table->slots[table_home(key) & (table->capacity - 1)]);
}

static inline uintptr_t table_next_value(const struct table *table, struct table_search *search)
{
	while (table->len) {
		const struct table_slot *slot =
			&table->slots[search->position++ & (table->capacity - 1)];
		if (!slot->value || slot->key == search->key)
			return slot->value;
	}
	return 0;
}

// The next pointer stored under the key, or NULL.
static inline void *table_next(const struct table *table, struct table_search *search)
{
	return (void *)table_next_value(table, search); // NOLINT(performance-no-int-to-ptr)
}

static inline void *table_get(const struct table *table, uint64_t key)
{
	struct table_search search = table_search(key);

	return table_next(table, &search);
}

static inline bool table_next_index(const struct table *table, struct table_search *search,
                                    size_t *index)
{
	uintptr_t value = table_next_value(table, search);

	if (value)
		*index = value - 1;
	return value != 0;
}

static inline bool table_get_index(const struct table *table, uint64_t key, size_t *index)
{
	struct table_search search = table_search(key);

	return table_next_index(table, &search, index);
}

static inline bool table_has(const struct table *table, uint64_t key)
{
	struct table_search search = table_search(key);

	return table_next_value(table, &search) != 0;
}

// These return false when memory runs out. Adding never replaces an entry with the same key.
// `pointer` must not be NULL.
bool table_reserve(struct table *table, size_t total);
bool table_add(struct table *table, uint64_t key, const void *pointer);
bool table_add_index(struct table *table, uint64_t key, size_t index);

// For a table that is only a set of keys. It adds nothing if the key is already there.
static inline bool table_include(struct table *set, uint64_t key)
{
	return table_has(set, key) || table_add_index(set, key, 0);
}

void table_clear(struct table *table);
void table_free(struct table *table);
