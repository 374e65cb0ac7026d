// The cutoffs of a summary, which come from bins, against those from sorting all counts.
#include "unit.h"

#include "format/summary.h"
#include "random.h"

static struct summary_entry find_by_sorting(const uint64_t *sorted, size_t len, uint64_t total,
                                            uint32_t cutoff)
{
	const unsigned __int128 wanted = (unsigned __int128)total * cutoff / SUMMARY_SCALE;
	struct summary_entry entry = { .cutoff = cutoff };
	unsigned __int128 sum = 0;

	while (len && (sum < wanted || (entry.blocks && sorted[len - 1] == entry.min_count))) {
		sum += entry.min_count = sorted[--len];
		entry.blocks++;
	}
	return entry;
}

static void check(size_t len, unsigned bits, uint64_t offset, uint64_t seed)
{
	static const uint32_t cutoffs[] = { 0, 1, 10000, 10001, 500000, 990000, 999999, 1000000 };
	AUTO(summary_free) struct summary summary = { 0 };
	AUTO_FREE uint64_t *counts = mem_array(len, sizeof(*counts));

	for (size_t i = 0; i < len; i++) {
		counts[i] = offset + (random_bits(&seed) >> (63 - random_below(&seed, bits)));
		summary_add_count(&summary, counts[i]);
	}
	assert_ok(summary_finish(&summary, cutoffs, ARRAY_LEN(cutoffs)));
	mem_sort(counts, len, sizeof(*counts), compare_u64_items);
	for (size_t i = 0; i < ARRAY_LEN(cutoffs); i++) {
		struct summary_entry expected =
			find_by_sorting(counts, len, summary.total, cutoffs[i]);
		assert_memory_equal(&summary.entries.items[i], &expected, sizeof(expected));
	}
}

static void cutoffs_agree_with_sorting(void **state)
{
	(void)state;
	for (size_t len = 0; len < 3000; len = len * 3 / 2 + 1) {
		for (unsigned bits = 1; bits <= 64; bits += 3) {
			check(len, bits, 0, len * 64 + bits);
			check(len, bits, 1000000, len * 64 + bits); // Many counts share a bin.
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(cutoffs_agree_with_sorting) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
