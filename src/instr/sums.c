#include "instr/sums.h"

#include "base/numbers.h"

#define EXTEND_WITH_ZEROS(v, total)                                                                \
	((total) <= (v)->len ||                                                                    \
	 (VECTOR_RESERVE(v, total) &&                                                              \
	  memset((v)->items + (v)->len, 0, ((total) - (v)->len) * sizeof(*(v)->items)) &&          \
	  ((v)->len = (total))))

bool instr_sums_reserve(struct instr_sums *sums, struct instr_places size)
{
	return EXTEND_WITH_ZEROS(&sums->counters, size.counters) &&
	       EXTEND_WITH_ZEROS(&sums->bitmap, size.bitmap) &&
	       EXTEND_WITH_ZEROS(&sums->visits, size.sites);
}

static bool add_value(struct instr_sums *sums, const struct value_sum *value)
{
	struct table_search search =
		table_search(value->value + mix_u64(value->site + ((uint64_t)value->rank << 40)));
	size_t index;

	while (table_next_index(&sums->value_index, &search, &index)) {
		struct value_sum *sum = &sums->values.items[index];
		if (sum->site == value->site && sum->value == value->value &&
		    sum->rank == value->rank) {
			sum->count = saturating_add(sum->count, value->count);
			return true;
		}
	}
	return VECTOR_PUSH(&sums->values, *value) &&
	       table_add_index(&sums->value_index, search.key, sums->values.len - 1);
}

static int compare_repeats(const void *left, const void *right)
{
	const struct value_sum *a = left, *b = right;

	if (a->value != b->value)
		return COMPARE(a->value, b->value);
	return a->count != b->count ? COMPARE(b->count, a->count)
	                            : COMPARE(a->position, b->position);
}

// Sites are mostly tiny, and then comparing all pairs beats sorting.
static bool may_have_repeats(const struct value_site *site)
{
	if (site->len > 16)
		return true;
	for (size_t i = 1; i < site->len; i++)
		for (size_t earlier = 0; earlier < i; earlier++)
			if (site->items[i].value == site->items[earlier].value)
				return true;
	return false;
}

static bool add_site(struct instr_sums *sums, size_t place, const struct value_site *site,
                     enum value_kind kind, uint64_t weight)
{
	if (!VECTOR_RESERVE(&sums->scratch, site->len))
		return false;
	struct value_sum *values = sums->scratch.items;
	for (size_t i = 0; i < site->len; i++)
		values[i] = (struct value_sum){ place, site->items[i].value,
			                        saturating_multiply(site->items[i].count, weight),
			                        0, (uint32_t)i };
	if (kind != VALUE_MEMOP_SIZE && may_have_repeats(site)) {
		mem_sort(values, site->len, sizeof(*values), compare_repeats);
		for (size_t i = 1; i < site->len; i++)
			if (values[i].value == values[i - 1].value)
				values[i].rank = values[i - 1].rank + 1;
	}
	for (size_t i = 0; i < site->len; i++)
		if (!add_value(sums, &values[i]))
			return false;
	return true;
}

bool instr_sums_add_sites(struct instr_sums *sums, size_t first, const struct instr_shape *shape,
                          const struct value_site *sites, uint64_t weight)
{
	size_t place = first;

	sums->visits.items[first] = sums->visits.items[first] ? 2 : 1;
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		for (size_t i = 0; i < shape->sites[kind]; i++, place++, sites++)
			if (sites->len && !add_site(sums, place, sites, kind, weight))
				return false;
	return true;
}

// Pseudo counts are marks, so the hotter one wins and weights mean nothing.
static void add_counters(uint64_t *totals, const uint64_t *counts, const struct instr_entry *entry,
                         uint64_t weight)
{
	for (size_t i = 0; i < entry->shape.counters; i++)
		totals[i] =
			entry->is_pseudo
				? max_u64(totals[i], counts[i])
				: saturating_add(totals[i], saturating_multiply(counts[i], weight));
}

bool instr_sums_add_record(struct instr_sums *sums, const struct instr_entry *entry,
                           const struct instr_record *record, uint64_t weight)
{
	add_counters(sums->counters.items + entry->at.counters, record->counters, entry, weight);
	for (size_t i = 0; i < entry->shape.bitmap_bytes; i++)
		sums->bitmap.items[entry->at.bitmap + i] |= record->bitmap[i];
	return !instr_shape_site_count(&entry->shape) ||
	       instr_sums_add_sites(sums, entry->at.sites, &entry->shape, record->sites, weight);
}

bool instr_sums_combine(struct instr_sums *into, const struct instr_sums *from,
                        const struct instr_catalog *catalog)
{
	FOR_EACH(entry, &catalog->entries) {
		size_t at = (*entry)->at.counters;
		if (at + (*entry)->shape.counters <= from->counters.len)
			add_counters(into->counters.items + at, from->counters.items + at, *entry,
			             1);
	}
	for (size_t i = 0; i < from->bitmap.len; i++)
		into->bitmap.items[i] |= from->bitmap.items[i];
	for (size_t i = 0; i < from->visits.len; i++)
		into->visits.items[i] =
			(uint8_t)min_u64(2, into->visits.items[i] + from->visits.items[i]);
	FOR_EACH(value, &from->values)
		if (!add_value(into, value))
			return false;
	return true;
}

void instr_sums_free(struct instr_sums *sums)
{
	free(sums->counters.items);
	free(sums->bitmap.items);
	free(sums->visits.items);
	free(sums->values.items);
	table_free(&sums->value_index);
	free(sums->scratch.items);
	*sums = (struct instr_sums){ 0 };
}
