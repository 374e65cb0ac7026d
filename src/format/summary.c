#include "format/summary.h"

#include <inttypes.h>

#include "base/numbers.h"

const uint32_t summary_default_cutoffs[SUMMARY_DEFAULT_CUTOFF_COUNT] = {
	10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

void summary_add_count(struct summary *summary, uint64_t count)
{
	summary_add_counts(summary, &count, 1);
}

uint64_t summary_add_counts(struct summary *summary, const uint64_t *counts, size_t len)
{
	uint64_t total = summary->total, max = 0;
	size_t kept = summary->counts.len;

	if (!VECTOR_RESERVE(&summary->counts, kept + len)) {
		summary->failed = true;
		return 0;
	}
	// Zeros are common, and never part of a cutoff.
	for (size_t i = 0; i < len; i++) {
		uint64_t count = summary->counts.items[kept] = counts[i];
		kept += count != 0;
		total = saturating_add(total, count);
		max = max_u64(max, count);
	}
	summary->counts.len = kept;
	summary->blocks += len;
	summary->total = total;
	summary->max_count = max_u64(summary->max_count, max);
	return max;
}

// The cutoffs are found without sorting all the counts. Counts are grouped into bins by their
// leading bits, and only the few bins in which a cutoff falls are sorted.
enum {
	BIN_BITS = 7
};

struct bin {
	uint64_t sum, blocks;
	bool holds_cutoff;
};

// Bins rise with their counts. Each small count has a bin to itself.
static size_t bin_of(uint64_t count)
{
	unsigned shift = 63 - BIN_BITS - (unsigned)__builtin_clzll(count | 1 << BIN_BITS);

	return ((size_t)shift << BIN_BITS) + (size_t)(count >> shift);
}

static bool has_one_count(size_t bin)
{
	return bin < 2 << BIN_BITS;
}

// floor(total * cutoff / SUMMARY_SCALE), without the product overflowing.
static uint64_t share_of(uint64_t total, uint32_t cutoff)
{
	if (cutoff >= SUMMARY_SCALE)
		return total;
	return total / SUMMARY_SCALE * cutoff + total % SUMMARY_SCALE * cutoff / SUMMARY_SCALE;
}

// Drops all counts but those in the bins where a cutoff falls, and sorts them.
static void keep_deciding_counts(struct summary *summary, struct bin *bins, size_t bin,
                                 const uint32_t *cutoffs, size_t len)
{
	uint64_t sum = 0;
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		for (uint64_t wanted = share_of(summary->total, cutoffs[i]); sum < wanted && bin;) {
			sum = saturating_add(sum, bins[--bin].sum);
			bins[bin].holds_cutoff = sum >= wanted && !has_one_count(bin);
		}
	}
	FOR_EACH(count, &summary->counts) {
		summary->counts.items[kept] = *count;
		kept += bins[bin_of(*count)].holds_cutoff;
	}
	summary->counts.len = kept;
	mem_sort(summary->counts.items, kept, sizeof(uint64_t), compare_u64_items);
}

// Takes counts from the largest down, equal ones together, until they reach each cutoff.
static void find_cutoffs(struct summary *summary, const struct bin *bins, size_t bin,
                         const uint32_t *cutoffs, size_t len)
{
	const uint64_t *counts = summary->counts.items;
	size_t left = summary->counts.len;
	struct summary_entry entry = { 0 };
	uint64_t sum = 0;

	for (size_t i = 0; i < len; i++) {
		for (uint64_t wanted = share_of(summary->total, cutoffs[i]); sum < wanted && bin;) {
			if (!bins[bin - 1].holds_cutoff) {
				entry.min_count = --bin; // It is reported only if has_one_count().
				entry.blocks += bins[bin].blocks;
				sum = saturating_add(sum, bins[bin].sum);
				continue;
			}
			for (entry.min_count = counts[left - 1];
			     left && counts[left - 1] == entry.min_count; left--, entry.blocks++)
				sum = saturating_add(sum, entry.min_count);
			bin -= !left || bin_of(counts[left - 1]) < bin - 1;
		}
		entry.cutoff = cutoffs[i];
		summary->entries.items[summary->entries.len++] = entry;
	}
}

struct pgokit_error *summary_finish(struct summary *summary, const uint32_t *cutoffs, size_t len)
{
	size_t bin_count = bin_of(summary->max_count) + 1;
	AUTO_FREE struct bin *bins = mem_array(bin_count, sizeof(*bins));

	if (!bins || summary->failed || !VECTOR_RESERVE(&summary->entries, len))
		return error_no_memory();
	FOR_EACH(count, &summary->counts) {
		struct bin *bin = &bins[bin_of(*count)];
		bin->sum = saturating_add(bin->sum, *count);
		bin->blocks++;
	}
	keep_deciding_counts(summary, bins, bin_count, cutoffs, len);
	find_cutoffs(summary, bins, bin_count, cutoffs, len);
	free(TAKE(summary->counts.items));
	summary->counts.len = summary->counts.capacity = 0;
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
	free(summary->counts.items);
	*summary = (struct summary){ 0 };
}
