// The vector loops against the portable ones, at every length and alignment.
#include "unit.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "instr/kernels.h"

enum {
	WORDS = 160,
	PERIOD = 3 * KERNEL_PATTERN_ALIGNMENT * 8,
	BLOCKS = WORDS * 8 / KERNEL_BLOCK_SIZE,
};

static uint64_t random_count(uint64_t *state)
{
	static const uint64_t edges[] = { 0, 1, INT64_MAX, (uint64_t)INT64_MAX + 1, UINT64_MAX };
	uint64_t bits = mix_u64(++*state);

	return bits & 1 ? bits : edges[(bits >> 8) % ARRAY_LEN(edges)];
}

static void check_add(const struct kernels *kernels)
{
	uint64_t state = 0, totals[WORDS], counts[WORDS], expected[WORDS];
	char unaligned[sizeof(counts) + 8];

	for (size_t len = 0; len < WORDS; len++) {
		for (size_t i = 0; i < WORDS; i++) {
			totals[i] = random_count(&state);
			counts[i] = random_count(&state);
			unsigned __int128 sum =
				(unsigned __int128)totals[i] + (i < len ? counts[i] : 0);
			expected[i] = sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum;
		}
		memcpy(unaligned + len % 8, counts, sizeof(counts));
		kernels->add(totals, unaligned + len % 8, len);
		assert_memory_equal(totals, expected, sizeof(totals));
	}
}

static void check_equal_by_pattern(const struct kernels *kernels)
{
	struct word_pattern pattern = { .len = PERIOD / 8 };
	uint64_t known[PERIOD / 2], words[PERIOD / 2];

	for (size_t i = 0; i < pattern.len; i++) {
		pattern.masks[i] = i % 3 == 2 ? 0 : UINT64_MAX;
		pattern.moves[i] = i % 3 == 1 ? UINT64_MAX - 4 : 0;
	}
	for (size_t i = 0; i < ARRAY_LEN(known); i++) {
		known[i] = i % 5 ? i * 1000 : 0;
		words[i] = known[i] && i % 3 == 1 ? known[i] - 5 : known[i];
	}
	for (size_t size = 0; size <= ARRAY_LEN(words) * 8; size += 8) {
		for (size_t changed = 0; changed < ARRAY_LEN(words) * 8; changed++) {
			words[changed / 8] ^= UINT64_C(1) << changed % 8 * 9;
			assert_int_equal(kernels->equal_by_pattern((char *)words, (char *)known,
			                                           size, &pattern),
			                 changed >= size || changed / 8 % 3 == 2);
			words[changed / 8] ^= UINT64_C(1) << changed % 8 * 9;
		}
	}
}

static void check_match_length(const struct kernels *kernels)
{
	char a[600] = { 0 }, b[sizeof(a)] = { 0 };

	for (size_t size = 0; size <= sizeof(a); size += 13) {
		for (size_t changed = 0; changed < sizeof(b); changed++) {
			b[changed] = 1;
			assert_int_equal(kernels->match_length(a, b, size),
			                 min_u64(changed, size) / 8 * 8);
			b[changed] = 0;
		}
	}
}

static void check_live_blocks(const struct kernels *kernels)
{
	uint64_t counts[WORDS] = { 1 }, packed[WORDS];
	uint32_t found[BLOCKS];
	const struct live_blocks live = { (char *)packed, found };

	for (size_t set = KERNEL_BLOCK_SIZE / 8; set < WORDS; set++) {
		uint64_t totals[WORDS], bits = 2;
		counts[set] = UINT64_C(1) << set * 5 % 64;
		assert_int_equal(kernels->pack_live((char *)counts, BLOCKS, 7, live, &bits), 2);
		assert_int_equal(found[0], 7);
		assert_int_equal(found[1], 7 + set * 8 / KERNEL_BLOCK_SIZE);
		assert_int_equal(bits, 3 | counts[set]);
		for (size_t i = 0; i < WORDS; i++)
			totals[i] = UINT64_MAX - 1000;
		kernels->add_live(totals, live, 2);
		for (size_t i = 0; i < WORDS; i++)
			assert_int_equal(totals[i], saturating_add(UINT64_MAX - 1000, counts[i]));
		counts[set] = 0;
	}
}

static void check_all(const struct kernels *kernels)
{
	check_add(kernels);
	check_equal_by_pattern(kernels);
	check_match_length(kernels);
	check_live_blocks(kernels);
}

static void portable(void **state)
{
	(void)state;
	check_all(&portable_kernels);
}

static void fastest(void **state)
{
	(void)state;
	if (best_kernels() == &portable_kernels)
		skip();
	check_all(best_kernels());
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(portable), cmocka_unit_test(fastest) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
