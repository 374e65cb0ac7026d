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

void instr_sums_add_counters(struct instr_sums *sums, const struct instr_entry *entries, size_t len,
                             const uint64_t *counts, uint64_t weight)
{
	const struct kernels *kernels = best_kernels();

	for (size_t first = 0, end, run; first < len; first = end, counts += run) {
		size_t at = entries[first].at.counters;
		end = first + 1;
		run = entries[first].shape.counters;
		if (weight != 1 || entries[first].is_pseudo) {
			add_counters(sums->counters.items + at, counts, &entries[first], weight);
			continue;
		}
		// Counters that are adjacent in the sums too are added together.
		for (; end < len && entries[end].at.counters == at + run && !entries[end].is_pseudo;
		     end++)
			run += entries[end].shape.counters;
		kernels->add(sums->counters.items + at, counts, run);
	}
}

bool instr_sums_add_listed(struct instr_sums *sums, uint64_t weight)
{
	size_t len = sums->listed.len;

	sums->listed.len = 0;
	return value_sums_add(&sums->values, sums->listed.items, len, NULL, weight);
}

bool instr_sums_add_profile(struct instr_sums *sums, const struct instr_profile *profile,
                            const struct instr_entry *entries, uint64_t weight)
{
	FOR_EACH(record, &profile->records) {
		const struct instr_entry *entry = entries++;
		add_counters(sums->counters.items + entry->at.counters, record->counters, entry,
		             weight);
		for (size_t i = 0; i < entry->shape.bitmap_bytes; i++)
			sums->bitmap.items[entry->at.bitmap + i] |= record->bitmap[i];
		if (instr_shape_site_count(&entry->shape) &&
		    !list_values(sums, record, entry->at.sites))
			return false;
	}
	return instr_sums_add_listed(sums, weight);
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
			add_counters(into->counters.items + at, from->counters.items + at, &entry,
			             1);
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
