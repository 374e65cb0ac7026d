#include "instr/merge/staged_counts.h"

bool staged_counts_start(struct staged_counts *staged, const struct indexed_batch *batch)
{
	staged->counters.len = staged->runs.len = staged->bitmaps.len = 0;
	staged->first_sites.len = staged->values.len = 0;
	staged->has_gpu_uniformity = false;
	return VECTOR_RESERVE(&staged->counters, (batch->bytes.len + INDEXED_BATCH_SLACK) / 8);
}

bool staged_counts_append_rest(struct staged_counts *staged, const struct indexed_record *record,
                               struct instr_places at)
{
	const struct instr_shape *shape = &record->shape;

	staged->has_gpu_uniformity |= record->has_gpu_uniformity;
	if (shape->bitmap_bytes &&
	    !VECTOR_PUSH(&staged->bitmaps,
	                 (struct staged_bitmap){ record->bitmap, at.bitmap, shape->bitmap_bytes }))
		return false;
	return !instr_shape_site_count(shape) ||
	       (VECTOR_PUSH(&staged->first_sites, at.sites) &&
	        value_data_list(&record->values, shape, at.sites, &staged->values));
}

bool staged_counts_add(const struct staged_counts *staged, uint32_t version, uint64_t weight,
                       struct instr_sums *sums)
{
	const size_t stride = indexed_bitmap_stride(version);
	const uint64_t *counts = staged->counters.items;

	FOR_EACH(run, &staged->runs) {
		instr_sums_add_counters(sums, run->at, counts, run->len, run->is_pseudo, weight);
		counts += run->len;
	}
	FOR_EACH(bitmap, &staged->bitmaps)
		for (size_t i = 0; i < bitmap->len; i++)
			sums->bitmap.items[bitmap->at + i] |= bitmap->bytes[i * stride];
	FOR_EACH(site, &staged->first_sites)
		instr_sums_visit(sums, *site);
	return value_sums_add(&sums->values, staged->values.items, staged->values.len, NULL,
	                      weight);
}

void staged_counts_free(struct staged_counts *staged)
{
	free(staged->counters.items);
	free(staged->runs.items);
	free(staged->bitmaps.items);
	free(staged->first_sites.items);
	free(staged->values.items);
	*staged = (struct staged_counts){ 0 };
}
