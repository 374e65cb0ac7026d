#include "format/summary.h"

#include <inttypes.h>

#include "base/numbers.h"

const uint32_t summary_default_cutoffs[SUMMARY_DEFAULT_CUTOFF_COUNT] = {
	10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

void summary_add_count(struct summary *summary, uint64_t count)
{
	size_t index;

	summary->blocks++;
	if (!count) // Zeros are common, and never part of a cutoff.
		return;
	summary->total = saturating_add(summary->total, count);
	summary->max_count = max_u64(summary->max_count, count);
	if (table_get_index(&summary->histogram_index, count, &index))
		summary->histogram.items[index].times++;
	else if (!VECTOR_PUSH(&summary->histogram, (struct count_frequency){ count, 1 }) ||
	         !table_add_index(&summary->histogram_index, count, summary->histogram.len - 1))
		summary->failed = true;
}

static int compare_falling_count(const void *a, const void *b)
{
	const struct count_frequency *x = a, *y = b;

	return COMPARE(y->count, x->count);
}

// floor(total * cutoff / SUMMARY_SCALE), without the product overflowing.
static uint64_t share_of(uint64_t total, uint32_t cutoff)
{
	return saturating_add(saturating_multiply(total / SUMMARY_SCALE, cutoff),
	                      total % SUMMARY_SCALE * cutoff / SUMMARY_SCALE);
}

struct pgokit_error *summary_finish(struct summary *summary, const uint32_t *cutoffs, size_t len)
{
	struct summary_entry entry = { 0 };
	uint64_t sum = 0;
	size_t taken = 0;

	table_free(&summary->histogram_index);
	if (summary->failed || !VECTOR_RESERVE(&summary->entries, len))
		return error_no_memory();
	mem_sort(summary->histogram.items, summary->histogram.len, sizeof(struct count_frequency),
	         compare_falling_count);
	for (size_t i = 0; i < len; i++) {
		uint64_t wanted = share_of(summary->total, cutoffs[i]);
		while (sum < wanted && taken < summary->histogram.len) {
			struct count_frequency next = summary->histogram.items[taken++];
			sum = saturating_add(sum, saturating_multiply(next.count, next.times));
			entry.min_count = next.count;
			entry.blocks += next.times;
		}
		entry.cutoff = cutoffs[i];
		summary->entries.items[i] = entry;
	}
	summary->entries.len = len;
	return NULL;
}

struct pgokit_error *summary_copy(const struct summary *summary, struct summary *out)
{
	*out = (struct summary){ .functions = summary->functions,
		                 .blocks = summary->blocks,
		                 .max_function_count = summary->max_function_count,
		                 .max_count = summary->max_count,
		                 .max_internal_count = summary->max_internal_count,
		                 .total = summary->total };
	FOR_EACH(entry, &summary->entries)
		if (!VECTOR_PUSH(&out->entries, *entry))
			return error_no_memory();
	return NULL;
}

uint64_t summary_threshold(const struct summary *summary, uint32_t cutoff)
{
	FOR_EACH(entry, &summary->entries)
		if (entry->cutoff >= cutoff)
			return entry->min_count;
	return 0;
}

void summary_print_entries(const struct summary *summary, struct buffer *out)
{
	buffer_text(out, "Detailed summary:\n");
	FOR_EACH(entry, &summary->entries) {
		// LLVM computes both percentages in single precision, which affects the last digit.
		float blocks = summary->blocks
		                       ? 100.0F * (float)entry->blocks / (float)summary->blocks
		                       : 0;
		float counts = (float)entry->cutoff / (float)SUMMARY_SCALE * 100;
		buffer_printf(out,
		              "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
		              " account for %0.6g%% of the total counts.\n",
		              entry->blocks, (double)blocks, entry->min_count, (double)counts);
	}
}

void summary_free(struct summary *summary)
{
	free(summary->entries.items);
	free(summary->histogram.items);
	table_free(&summary->histogram_index);
	*summary = (struct summary){ 0 };
}
