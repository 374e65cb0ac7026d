#include "instr/merge/sums.h"

#include "base/numbers.h"
#include "instr/kernels.h"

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

static bool list_values(struct instr_sums *sums, const struct instr_record *record, size_t place)
{
	const struct value_site *site = record->sites;
	struct listed_values *out = &sums->listed;

	instr_sums_visit(sums, place);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		for (size_t left = record->shape.sites[kind]; left; left--, place++, site++) {
			if (!VECTOR_RESERVE(out, out->len + site->len))
				return false;
			for (size_t i = 0; i < site->len; i++)
				out->items[out->len++] = (struct listed_value){
					site->items[i].value, site->items[i].count, (uint32_t)place,
					(uint16_t)i, (uint8_t)kind
				};
		}
	}
	return true;
}

void instr_sums_add_counters(struct instr_sums *sums, size_t at, const uint64_t *counts, size_t len,
                             bool is_pseudo, uint64_t weight)
{
	uint64_t *totals = sums->counters.items + at;

	if (weight == 1 && !is_pseudo) {
		best_kernels()->add(totals, counts, len);
		return;
	}
	for (size_t i = 0; i < len; i++)
		totals[i] = is_pseudo ? max_u64(totals[i], counts[i])
		                      : saturating_add(totals[i],
		                                       saturating_multiply(counts[i], weight));
}

bool instr_sums_add_profile(struct instr_sums *sums, const struct instr_profile *profile,
                            const struct instr_entry *entries, uint64_t weight)
{
	sums->listed.len = 0;
	FOR_EACH(record, &profile->records) {
		const struct instr_entry *entry = entries++;
		instr_sums_add_counters(sums, entry->at.counters, record->counters,
		                        entry->shape.counters, entry->is_pseudo, weight);
		for (size_t i = 0; i < entry->shape.bitmap_bytes; i++)
			sums->bitmap.items[entry->at.bitmap + i] |= record->bitmap[i];
		if (instr_shape_site_count(&entry->shape) &&
		    !list_values(sums, record, entry->at.sites))
			return false;
	}
	return value_sums_add(&sums->values, sums->listed.items, sums->listed.len, NULL, weight);
}

static void combine_counters(struct instr_sums *into, const struct instr_sums *from,
                             const struct instr_record_table *record_table)
{
	if (!record_table->has_pseudo_counts) {
		best_kernels()->add(into->counters.items, from->counters.items, from->counters.len);
		return;
	}
	FOR_EACH(packed, &record_table->entries) {
		const struct instr_entry entry = instr_entry_unpack(record_table, packed);
		size_t at = entry.at.counters;
		if (at < from->counters.len)
			instr_sums_add_counters(into, at, from->counters.items + at,
			                        entry.shape.counters, entry.is_pseudo, 1);
	}
}

bool instr_sums_combine(struct instr_sums *into, const struct instr_sums *from,
                        const struct instr_record_table *record_table)
{
	if (from->counters.len)
		combine_counters(into, from, record_table);
	for (size_t i = 0; i < from->bitmap.len; i++)
		into->bitmap.items[i] |= from->bitmap.items[i];
	for (size_t i = 0; i < from->visits.len; i++)
		into->visits.items[i] =
			(uint8_t)min_u64(2, into->visits.items[i] + from->visits.items[i]);
	return value_sums_combine(&into->values, &from->values);
}

void instr_sums_free(struct instr_sums *sums)
{
	free(sums->counters.items);
	free(sums->bitmap.items);
	free(sums->visits.items);
	value_sums_free(&sums->values);
	free(sums->listed.items);
	*sums = (struct instr_sums){ 0 };
}
