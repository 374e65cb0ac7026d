#include "instr/catalog.h"

#include "base/numbers.h"

bool instr_catalog_reserve(struct instr_catalog *catalog, size_t total)
{
	return VECTOR_RESERVE(&catalog->entries, total) && table_reserve(&catalog->index, total);
}

static uint64_t hash_key(const struct instr_entry *key)
{
	const struct instr_shape *shape = &key->shape;

	return key->name->hash + mix_u64(key->hash + shape->counters) +
	       ((uint64_t)shape->bitmap_bytes << 32) + instr_shape_site_count(shape);
}

const struct instr_entry *instr_catalog_get(struct instr_catalog *catalog,
                                            const struct instr_entry *key, size_t *previous)
{
	if (++*previous < catalog->entries.len &&
	    instr_entry_matches(catalog->entries.items[*previous], key))
		return catalog->entries.items[*previous];
	struct table_search search = table_search(hash_key(key));
	while (table_next_index(&catalog->index, &search, previous))
		if (instr_entry_matches(catalog->entries.items[*previous], key))
			return catalog->entries.items[*previous];

	// Sites are numbered in 32 bits; that many would not fit in memory anyway.
	if (catalog->size.sites + instr_shape_site_count(&key->shape) > UINT32_MAX)
		return NULL;
	struct instr_entry *entry = arena_copy(&catalog->arena, key, 1, sizeof(*key));
	*previous = catalog->entries.len;
	if (!entry || !VECTOR_PUSH(&catalog->entries, entry) ||
	    !table_add_index(&catalog->index, search.key, *previous))
		return NULL;
	entry->at = catalog->size;
	catalog->size.counters += key->shape.counters;
	catalog->size.bitmap += key->shape.bitmap_bytes;
	catalog->size.sites += instr_shape_site_count(&key->shape);
	return entry;
}

void instr_catalog_free(struct instr_catalog *catalog)
{
	free((void *)catalog->entries.items);
	table_free(&catalog->index);
	arena_free(&catalog->arena);
	*catalog = (struct instr_catalog){ 0 };
}
