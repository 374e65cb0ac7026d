// The counts of some records of an indexed file, laid out for adding them to the sums in long
// loops. Staging needs no set of sums, so a thread holds one only briefly.
#pragma once

#include "instr/indexed/scan.h"
#include "instr/merge/sums.h"

// Counters that are adjacent in the sums.
struct staged_run {
	uint32_t at, len;
	bool is_pseudo;
};

struct staged_bitmap {
	const uint8_t *bytes; // in the file's batch
	uint32_t at, len;
};

// All zeros is empty.
struct staged_counts {
	VECTOR(uint64_t) counters; // of the runs, in turn
	VECTOR(struct staged_run) runs;
	VECTOR(struct staged_bitmap) bitmaps;
	VECTOR(uint32_t) first_sites; // of the records that have sites
	struct listed_values values;
	bool has_gpu_uniformity;
};

// Empties it, and makes room for the counters of the batch. The functions that return bool return
// false when memory runs out.
bool staged_counts_start(struct staged_counts *staged, const struct indexed_batch *batch);

bool staged_counts_append_rest(struct staged_counts *staged, const struct indexed_record *record,
                               struct instr_places at);

// `at` is the record's place in the sums.
static inline bool staged_counts_append(struct staged_counts *staged,
                                        const struct indexed_record *record, bool is_pseudo,
                                        struct instr_places at)
{
	struct staged_run *last =
		staged->runs.len ? &staged->runs.items[staged->runs.len - 1] : NULL;
	uint64_t *counters = staged->counters.items + staged->counters.len;
	const uint32_t len = record->shape.counters;

	// Most functions have few counters, so copying whole blocks spares an unpredictable branch.
	for (size_t done = 0; done < len; done += INDEXED_BATCH_SLACK / 8)
		memcpy(counters + done, record->counters + done * 8, INDEXED_BATCH_SLACK);
	for (size_t i = 0; HOST_IS_BIG_ENDIAN && i < len; i++)
		counters[i] = indexed_record_counter(record, i);
	staged->counters.len += len;
	if (last && last->at + last->len == at.counters && last->is_pseudo == is_pseudo)
		last->len += len;
	else if (!VECTOR_PUSH(&staged->runs, (struct staged_run){ at.counters, len, is_pseudo }))
		return false;
	return !(instr_shape_site_count(&record->shape) | record->shape.bitmap_bytes |
	         record->has_gpu_uniformity) ||
	       staged_counts_append_rest(staged, record, at);
}

// `version` is that of the file.
bool staged_counts_add(const struct staged_counts *staged, uint32_t version, uint64_t weight,
                       struct instr_sums *sums);

void staged_counts_free(struct staged_counts *staged);
