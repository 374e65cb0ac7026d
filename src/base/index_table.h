// A hash index over an array that the caller keeps. It takes a quarter of the memory of a `struct
// table`, so an index of a million items stays in the processor's cache.
//
// A slot has no room for the key. Its low bits hold an index plus 1, and the others hold what is
// left of the key's hash, which rules out nearly all other items. The caller checks each candidate.
#pragma once

#include "base/table.h"

// All zeros is an empty table.
struct index_table {
	uint32_t *slots; // 0 marks a free one
	uint32_t mask;   // the number of slots, minus 1
};

struct index_search {
	uint32_t tag, position;
};

static inline struct index_search index_table_search(const struct index_table *table, uint64_t key)
{
	uint32_t hash = (uint32_t)table_home(key);

	return (struct index_search){ hash & ~table->mask, hash & table->mask };
}

static inline void index_table_prefetch(const struct index_table *table, uint64_t key)
{
	if (table->slots)
		__builtin_prefetch(&table->slots[table_home(key) & table->mask]);
}

// Gives the next item that may have the key. Items with one key come in the order of their adding.
static inline bool index_table_next(const struct index_table *table, struct index_search *search,
                                    size_t *index)
{
	for (uint32_t slot; table->slots && (slot = table->slots[search->position]);) {
		search->position = (search->position + 1) & table->mask;
		if ((slot & ~table->mask) == search->tag) {
			*index = (slot & table->mask) - 1;
			return true;
		}
	}
	return false;
}

// Adds an item where a search has found no more. Room must have been reserved before the search.
static inline void index_table_put(struct index_table *table, struct index_search ended,
                                   size_t index)
{
	table->slots[ended.position] = ended.tag | (uint32_t)(index + 1);
}

static inline bool index_table_has_room(const struct index_table *table, size_t total)
{
	return table->slots && total <= table->mask / 2;
}

// Makes room for indexes below `total`. If that takes new slots, the first `len` items are entered
// again, with the keys that key_of() gives. Returns false when memory runs out.
bool index_table_reserve(struct index_table *table, size_t total, const void *items, size_t len,
                         uint64_t (*key_of)(const void *items, size_t index));

void index_table_free(struct index_table *table);
