#include "instr/merge/record_table.h"

#include "base/numbers.h"

bool instr_record_table_reserve(struct instr_record_table *record_table, size_t total)
{
	return VECTOR_RESERVE(&record_table->entries, total) &&
	       table_reserve(&record_table->index, total);
}

static uint64_t hash_key(const struct instr_entry *key)
{
	const struct instr_shape *shape = &key->shape;

	return key->name->hash + mix_u64(key->hash + shape->counters) +
	       ((uint64_t)shape->bitmap_bytes << 32) + instr_shape_site_count(shape);
}

const struct instr_entry *instr_record_table_get(struct instr_record_table *record_table,
                                                 const struct instr_entry *key, size_t *previous)
{
	if (++*previous < record_table->entries.len &&
	    instr_entry_matches(record_table->entries.items[*previous], key))
		return record_table->entries.items[*previous];
	struct table_search search = table_search(hash_key(key));
	while (table_next_index(&record_table->index, &search, previous))
		if (instr_entry_matches(record_table->entries.items[*previous], key))
			return record_table->entries.items[*previous];

	// Sites are numbered in 32 bits; that many would not fit in memory anyway.
	if (record_table->size.sites + instr_shape_site_count(&key->shape) > UINT32_MAX)
		return NULL;
	struct instr_entry *entry = arena_copy(&record_table->arena, key, 1, sizeof(*key));
	*previous = record_table->entries.len;
	if (!entry || !VECTOR_PUSH(&record_table->entries, entry) ||
	    !table_add_index(&record_table->index, search.key, *previous))
		return NULL;
	entry->at = record_table->size;
	record_table->size.counters += key->shape.counters;
	record_table->size.bitmap += key->shape.bitmap_bytes;
	record_table->size.sites += instr_shape_site_count(&key->shape);
	return entry;
}

void instr_record_table_free(struct instr_record_table *record_table)
{
	free((void *)record_table->entries.items);
	table_free(&record_table->index);
	arena_free(&record_table->arena);
	*record_table = (struct instr_record_table){ 0 };
}
