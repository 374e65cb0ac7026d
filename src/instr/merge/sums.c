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

// Pseudo counts are markers and cannot be added, so the hotter one wins and the weight is ignored.
static void add_counters(uint64_t *totals, const uint64_t *counts, const struct instr_entry *entry,
                         uint64_t weight)
{
	for (size_t i = 0; i < entry->shape.counters; i++)
		totals[i] =
			entry->is_pseudo
				? max_u64(totals[i], counts[i])
				: saturating_add(totals[i], saturating_multiply(counts[i], weight));
}

bool instr_sums_add_profile(struct instr_sums *sums, const struct instr_profile *profile,
                            const struct instr_entry *const *entries, uint64_t weight)
{
	// Counters that are adjacent both in the profile and in the sums are added together.
	struct run {
		uint64_t *totals;
		const uint64_t *counts;
		size_t len;
	} run = { 0 };
	const struct kernels *kernels = best_kernels();

	sums->listed.len = 0;
	FOR_EACH(record, &profile->records) {
		const struct instr_entry *entry = *entries++;
		uint64_t *totals = sums->counters.items + entry->at.counters;
		if (weight != 1 || entry->is_pseudo) {
			add_counters(totals, record->counters, entry, weight);
		} else if (run.len && run.totals + run.len == totals &&
		           run.counts + run.len == record->counters) {
			run.len += entry->shape.counters;
		} else {
			if (run.len)
				kernels->add(run.totals, run.counts, run.len);
			run = (struct run){ totals, record->counters, entry->shape.counters };
		}
		for (size_t i = 0; i < entry->shape.bitmap_bytes; i++)
			sums->bitmap.items[entry->at.bitmap + i] |= record->bitmap[i];
		if (instr_shape_site_count(&entry->shape) &&
		    !list_values(sums, record, entry->at.sites))
			return false;
	}
	if (run.len)
		kernels->add(run.totals, run.counts, run.len);
	return value_sums_add(&sums->values, sums->listed.items, sums->listed.len, NULL, weight);
}

bool instr_sums_combine(struct instr_sums *into, const struct instr_sums *from,
                        const struct instr_record_table *record_table)
{
	FOR_EACH(entry, &record_table->entries) {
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
