#include "instr/merge/record_table.h"

#include "base/numbers.h"

enum {
	PREFETCH_DISTANCE = 8
};

static uint64_t key_of(uint64_t name_hash, uint64_t hash, const struct instr_shape *shape)
{
	uint64_t sites = shape->sites[0] + ((uint64_t)shape->sites[1] << 20) +
	                 ((uint64_t)shape->sites[2] << 40);

	return name_hash + mix_u64(hash + mix_u64(shape->counters + sites * 0x9e3779b97f4a7c15) +
	                           ((uint64_t)shape->bitmap_bytes << 32));
}

static uint64_t key_at(const void *entries, size_t index)
{
	const struct instr_entry *entry = (const struct instr_entry *)entries + index;

	return key_of(entry->name->hash, entry->hash, &entry->shape);
}

bool instr_record_table_reserve(struct instr_record_table *table, size_t total)
{
	return VECTOR_RESERVE(&table->entries, total) &&
	       index_table_reserve(&table->index, total, table->entries.items, table->entries.len,
	                           key_at);
}

const struct instr_entry *instr_record_table_find(const struct instr_record_table *table,
                                                  const struct instr_key *key)
{
	struct index_search search =
		index_table_search(&table->index, key_of(key->name_hash, key->hash, key->shape));

	for (size_t index; index_table_next(&table->index, &search, &index);)
		if (instr_entry_matches(&table->entries.items[index], key))
			return &table->entries.items[index];
	return NULL;
}

void instr_record_table_prefetch(const struct instr_record_table *table,
                                 const struct instr_key *key)
{
	index_table_prefetch(&table->index, key_of(key->name_hash, key->hash, key->shape));
}

static bool are_equal(const struct instr_entry *a, const struct instr_entry *b)
{
	return a->name == b->name && a->hash == b->hash && a->is_pseudo == b->is_pseudo &&
	       memcmp(&a->shape, &b->shape, sizeof(a->shape)) == 0;
}

static bool find_or_add(struct instr_record_table *table, const struct instr_entry *entry,
                        size_t *index)
{
	if (table->entries.len == table->entries.capacity ||
	    !index_table_has_room(&table->index, table->entries.len + 1))
		if (!instr_record_table_reserve(table, table->entries.len + 1))
			return false;
	struct index_search search = index_table_search(&table->index, key_at(entry, 0));
	while (index_table_next(&table->index, &search, index))
		if (are_equal(&table->entries.items[*index], entry))
			return true;

	// Sites and bitmap bytes are numbered in 32 bits; that many would hardly fit in memory.
	struct instr_places at = table->size, end = { at.counters + entry->shape.counters, 0, 0 };
	if (__builtin_add_overflow(at.bitmap, entry->shape.bitmap_bytes, &end.bitmap) ||
	    __builtin_add_overflow(at.sites, instr_shape_site_count(&entry->shape), &end.sites))
		return false;
	*index = table->entries.len++;
	index_table_put(&table->index, search, *index);
	table->entries.items[*index] = *entry;
	table->entries.items[*index].at = at;
	table->size = end;
	table->has_pseudo_counts |= entry->is_pseudo;
	return true;
}

bool instr_record_table_enter(struct instr_record_table *table, struct instr_entry *entries,
                              size_t len, size_t *next)
{
	for (size_t i = 0; i < len; i++, ++*next) {
		if (*next >= table->entries.len ||
		    !are_equal(&table->entries.items[*next], &entries[i])) {
			if (i + PREFETCH_DISTANCE < len)
				index_table_prefetch(&table->index,
				                     key_at(entries, i + PREFETCH_DISTANCE));
			if (i + PREFETCH_DISTANCE + PREFETCH_DISTANCE < len)
				__builtin_prefetch(
					entries[i + PREFETCH_DISTANCE + PREFETCH_DISTANCE].name);
			if (!find_or_add(table, &entries[i], next))
				return false;
		}
		entries[i].at = table->entries.items[*next].at;
	}
	return true;
}

void instr_record_table_free(struct instr_record_table *table)
{
	free(table->entries.items);
	index_table_free(&table->index);
	*table = (struct instr_record_table){ 0 };
}
