#include "instr/kernels.h"

#include "base/numbers.h"

enum {
	BLOCK_WORDS = KERNEL_BLOCK_SIZE / 8,
	PREFETCH_DISTANCE = 12,
};

static uint64_t load_word(const char *bytes)
{
	return load_u64(bytes, HOST_IS_BIG_ENDIAN);
}

static void add_portable(uint64_t *totals, const void *counts, size_t len)
{
	for (size_t i = 0; i < len; i++)
		totals[i] = saturating_add(totals[i], load_word((const char *)counts + i * 8));
}

static bool equal_by_pattern_portable(const char *bytes, const char *known, size_t size,
                                      const struct word_pattern *pattern)
{
	uint64_t difference = 0;

	for (size_t start = 0; start < size; start += pattern->len * 8) {
		size_t len = (size_t)min_u64(pattern->len, (size - start) / 8);
		for (size_t i = 0; i < len; i++) {
			uint64_t old = load_word(known + start + i * 8);
			uint64_t expected = old + (pattern->moves[i] & -(uint64_t)!!old);
			difference |=
				(load_word(bytes + start + i * 8) ^ expected) & pattern->masks[i];
		}
	}
	return !difference;
}

static size_t match_length_portable(const char *a, const char *b, size_t size)
{
	size_t same = 0;

	while (same + 8 <= size && load_word(a + same) == load_word(b + same))
		same += 8;
	return same;
}

// Each block is stored, and kept only if it is live, because a branch would be unpredictable.
static size_t pack_live_portable(const char *bytes, size_t blocks, uint32_t first,
                                 struct live_blocks out, uint64_t *word_bits)
{
	uint64_t all_bits = 0;
	size_t count = 0;

	for (size_t block = 0; block < blocks; block++, bytes += KERNEL_BLOCK_SIZE) {
		uint64_t bits = 0;
		for (size_t i = 0; i < KERNEL_BLOCK_SIZE; i += 8)
			bits |= load_word(bytes + i);
		memcpy(out.bytes + count * KERNEL_BLOCK_SIZE, bytes, KERNEL_BLOCK_SIZE);
		out.indexes[count] = first + (uint32_t)block;
		count += bits != 0;
		all_bits |= bits;
	}
	*word_bits |= all_bits;
	return count;
}

// Returns where live block `i` goes, and fetches the totals of a later one.
static inline uint64_t *block_totals(uint64_t *totals, const uint32_t *indexes, size_t i,
                                     size_t len)
{
	if (i + PREFETCH_DISTANCE < len) {
		const uint64_t *later =
			totals +
			(size_t)(indexes[i + PREFETCH_DISTANCE] - indexes[0]) * BLOCK_WORDS;
		__builtin_prefetch(later);
		__builtin_prefetch(later + BLOCK_WORDS - 1);
	}
	return totals + (size_t)(indexes[i] - indexes[0]) * BLOCK_WORDS;
}

static void add_live_portable(uint64_t *totals, struct live_blocks live, size_t len)
{
	for (size_t i = 0; i < len; i++)
		add_portable(block_totals(totals, live.indexes, i, len),
		             live.bytes + i * KERNEL_BLOCK_SIZE, BLOCK_WORDS);
}

const struct kernels portable_kernels = { add_portable, equal_by_pattern_portable,
	                                  match_length_portable, pack_live_portable,
	                                  add_live_portable };

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static __m256i load_vector(const void *bytes)
{
	return _mm256_loadu_si256(bytes);
}

AVX2 static void add_vector(uint64_t *totals, const char *counts)
{
	// AVX2 compares only signed numbers; flipping the top bit makes that an unsigned test.
	const __m256i top_bit = _mm256_set1_epi64x(INT64_MIN);
	__m256i old = load_vector(totals);
	__m256i sum = _mm256_add_epi64(old, load_vector(counts));

	_mm256_storeu_si256((void *)totals, sum | _mm256_cmpgt_epi64(old ^ top_bit, sum ^ top_bit));
}

AVX2 static void add_avx2(uint64_t *totals, const void *counts, size_t len)
{
	const char *bytes = counts;
	size_t i = 0;

	for (; i + 4 <= len; i += 4)
		add_vector(totals + i, bytes + i * 8);
	add_portable(totals + i, bytes + i * 8, len - i);
}

AVX2 static void add_live_avx2(uint64_t *totals, struct live_blocks live, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		uint64_t *to = block_totals(totals, live.indexes, i, len);
		add_vector(to, live.bytes + i * KERNEL_BLOCK_SIZE);
		add_vector(to + 4, live.bytes + i * KERNEL_BLOCK_SIZE + sizeof(__m256i));
	}
}

AVX2 static bool equal_by_pattern_avx2(const char *bytes, const char *known, size_t size,
                                       const struct word_pattern *pattern)
{
	const __m256i zero = _mm256_setzero_si256();
	const size_t period = pattern->len * 8;
	__m256i difference = zero;

	for (; size >= period; size -= period, bytes += period, known += period) {
		for (size_t word = 0; word < pattern->len; word += 4) {
			__m256i old = load_vector(known + word * 8);
			__m256i move = _mm256_andnot_si256(_mm256_cmpeq_epi64(old, zero),
			                                   load_vector(pattern->moves + word));
			difference |=
				(load_vector(bytes + word * 8) ^ _mm256_add_epi64(old, move)) &
				load_vector(pattern->masks + word);
		}
	}
	return _mm256_testz_si256(difference, difference) &&
	       equal_by_pattern_portable(bytes, known, size, pattern);
}

// Long steps make the number of rounds easier to predict.
AVX2 static size_t match_length_avx2(const char *a, const char *b, size_t size)
{
	const size_t step = 8 * sizeof(__m256i);
	size_t same = 0;

	for (; same + step <= size; same += step) {
		uint32_t equal_words = 0;
		for (size_t at = 0; at < step; at += sizeof(__m256i)) {
			__m256i equal = _mm256_cmpeq_epi64(load_vector(a + same + at),
			                                   load_vector(b + same + at));
			equal_words |= (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(equal))
			               << at / 8;
		}
		if (equal_words != UINT32_MAX)
			return same + 8 * (size_t)__builtin_ctz(~equal_words);
	}
	return same + match_length_portable(a + same, b + same, size - same);
}

AVX2 static size_t pack_live_avx2(const char *bytes, size_t blocks, uint32_t first,
                                  struct live_blocks out, uint64_t *word_bits)
{
	__m256i all_bits = _mm256_setzero_si256();
	size_t count = 0;

	for (size_t block = 0; block < blocks; block++, bytes += KERNEL_BLOCK_SIZE) {
		__m256i low = load_vector(bytes), high = load_vector(bytes + sizeof(__m256i));
		char *to = out.bytes + count * KERNEL_BLOCK_SIZE;
		_mm256_storeu_si256((void *)to, low);
		_mm256_storeu_si256((void *)(to + sizeof(__m256i)), high);
		out.indexes[count] = first + (uint32_t)block;
		count += !_mm256_testz_si256(low | high, low | high);
		all_bits |= low | high;
	}
	*word_bits |= (uint64_t)(all_bits[0] | all_bits[1] | all_bits[2] | all_bits[3]);
	return count;
}

static const struct kernels avx2_kernels = { add_avx2, equal_by_pattern_avx2, match_length_avx2,
	                                     pack_live_avx2, add_live_avx2 };
#endif

const struct kernels *best_kernels(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		return &avx2_kernels;
#endif
	return &portable_kernels;
}
