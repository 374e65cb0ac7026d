#include "instr/merge/record_table.h"

#include "base/numbers.h"

enum {
	PREFETCH_DISTANCE = 16
};

static uint64_t key_of(uint64_t name_hash, uint64_t hash, const struct instr_shape *shape)
{
	uint64_t sites = shape->sites[0] + ((uint64_t)shape->sites[1] << 20) +
	                 ((uint64_t)shape->sites[2] << 40);

	return name_hash + mix_u64(hash + mix_u64(shape->counters + sites * 0x9e3779b97f4a7c15) +
	                           ((uint64_t)shape->bitmap_bytes << 32));
}

static uint64_t key_of_entry(const struct instr_entry *entry)
{
	return key_of(entry->name->hash, entry->hash, &entry->shape);
}

static uint64_t key_at(const void *context, size_t index)
{
	const struct instr_record_table *table = context;
	const struct instr_entry entry = instr_entry_unpack(table, &table->entries.items[index]);

	return key_of_entry(&entry);
}

bool instr_record_table_reserve(struct instr_record_table *table, size_t total)
{
	total = (size_t)max_u64(total, table->entries.len);
	return VECTOR_RESERVE(&table->entries, total) &&
	       (index_table_has_room(&table->index, total) ||
	        index_table_reserve(&table->index, total, table, table->entries.len, key_at));
}

const struct packed_entry *instr_record_table_find(const struct instr_record_table *table,
                                                   const struct instr_key *key)
{
	struct index_search search =
		index_table_search(&table->index, key_of(key->name_hash, key->hash, key->shape));

	for (size_t index; index_table_next(&table->index, &search, &index);)
		if (instr_entry_matches(table, &table->entries.items[index], key))
			return &table->entries.items[index];
	return NULL;
}

static bool is_at(const struct instr_record_table *table, size_t index,
                  const struct instr_entry *entry)
{
	const struct packed_entry *stored = &table->entries.items[index];

	return stored->name == entry->name && stored->hash == entry->hash &&
	       instr_entry_has_form(table, stored, &entry->shape, entry->is_pseudo);
}

static bool append(struct instr_record_table *table, const struct instr_entry *entry)
{
	const struct instr_shape *shape = &entry->shape;
	struct instr_places at = table->size, end;
	uint32_t form = instr_usual_form(shape, entry->is_pseudo);

	if (__builtin_add_overflow(at.counters, shape->counters, &end.counters) ||
	    __builtin_add_overflow(at.bitmap, shape->bitmap_bytes, &end.bitmap) ||
	    __builtin_add_overflow(at.sites, instr_shape_site_count(shape), &end.sites))
		return false;
	if (!form) {
		form = (uint32_t)table->unusual_forms.len << 1;
		if (!VECTOR_PUSH(&table->unusual_forms,
		                 (struct unusual_form){ *shape, entry->is_pseudo }))
			return false;
	}
	table->entries.items[table->entries.len++] =
		(struct packed_entry){ entry->name, entry->hash, at, form };
	table->size = end;
	table->has_pseudo_counts |= entry->is_pseudo;
	return true;
}

static bool find_or_add(struct instr_record_table *table, const struct instr_entry *entry,
                        size_t *index)
{
	if (!instr_record_table_reserve(table, table->entries.len + 1))
		return false;
	struct index_search search = index_table_search(&table->index, key_of_entry(entry));
	while (index_table_next(&table->index, &search, index))
		if (is_at(table, *index, entry))
			return true;
	*index = table->entries.len;
	if (!append(table, entry))
		return false;
	index_table_put(&table->index, search, *index);
	return true;
}

bool instr_record_table_enter(struct instr_record_table *table, struct instr_entry *entries,
                              size_t len, size_t *next)
{
	for (size_t i = 0, fetched = 0; i < len; i++, ++*next) {
		if (*next >= table->entries.len || !is_at(table, *next, &entries[i])) {
			for (fetched = (size_t)max_u64(fetched, i);
			     fetched < min_u64(i + PREFETCH_DISTANCE, len); fetched++)
				index_table_prefetch(&table->index,
				                     key_of_entry(&entries[fetched]));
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
	free(table->unusual_forms.items);
	index_table_free(&table->index);
	*table = (struct instr_record_table){ 0 };
}
