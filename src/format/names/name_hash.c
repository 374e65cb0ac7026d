// Each step of MD5 (RFC 1321) needs the result of the one before, so a single hash leaves most of
// the processor idle. name_hash_many() runs the same steps on vectors, with a different name in
// each lane. A lane whose name is done takes the next one, so the names need not be of one length.
#include "format/names/name_hash.h"

#include <md5.h>

#include "base/numbers.h"

enum {
	BLOCK_SIZE = 64,
	BLOCK_WORDS = 16,
	VECTOR_LANES = 8,
	// The steps of one vector fill the time in which the other waits for a result.
	VECTORS = 2,
	LANES = VECTORS * VECTOR_LANES,
	FEWEST_NAMES = 4, // for which vectors are faster
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint32_t vector __attribute__((vector_size(4 * VECTOR_LANES)));

// One word of every lane.
union words {
	vector vectors[VECTORS];
	uint32_t lanes[LANES];
};

struct hasher {
	union words state[4], message[BLOCK_WORDS];
	const char *blocks[LANES]; // the one that each lane takes next
	size_t blocks_left[LANES], tail_blocks[LANES];
	uint64_t *results[LANES]; // NULL for an idle lane
	// What follows a name's whole blocks: its last bytes, the padding and its length.
	char tails[LANES][2 * BLOCK_SIZE];
};

static const uint32_t sines[64] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613,
	0xfd469501, 0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193,
	0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d,
	0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed,
	0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122,
	0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa,
	0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244,
	0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
	0xeb86d391
};

uint64_t name_hash(struct str text)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, (const uint8_t *)text.data, text.len);
	MD5Final(digest, &context);
	return load_u64(digest, false);
}

// The loops are unrolled, which turns every index and shift into a constant.
ALWAYS_INLINE void mix_blocks(struct hasher *hasher)
{
	static const uint8_t shifts[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	static const uint8_t first_word[4] = { 0, 1, 5, 0 }, word_stride[4] = { 1, 5, 3, 7 };
	vector state[4][VECTORS];

#pragma GCC unroll 8
	for (unsigned i = 0; i < 4 * VECTORS; i++)
		state[i / VECTORS][i % VECTORS] = hasher->state[i / VECTORS].vectors[i % VECTORS];
#pragma GCC unroll 128
	for (unsigned i = 0; i < 64 * VECTORS; i++) {
		unsigned step = i / VECTORS, v = i % VECTORS, round = step / 16;
		unsigned word = (first_word[round] + word_stride[round] * step) % BLOCK_WORDS;
		unsigned shift = shifts[round][step % 4];
		vector b = state[(1 - step) % 4][v], c = state[(2 - step) % 4][v],
		       d = state[(3 - step) % 4][v];
		vector sum = state[-step % 4][v] + hasher->message[word].vectors[v] + sines[step];
		sum += round == 0   ? d ^ (b & (c ^ d))
		       : round == 1 ? (c & ~d) | (b & d)
		       : round == 2 ? b ^ (c ^ d)
		                    : c ^ (b | ~d);
		state[-step % 4][v] = b + (sum << shift | sum >> (32 - shift));
	}
#pragma GCC unroll 8
	for (unsigned i = 0; i < 4 * VECTORS; i++)
		hasher->state[i / VECTORS].vectors[i % VECTORS] += state[i / VECTORS][i % VECTORS];
}

static void take_blocks_portable(struct hasher *hasher)
{
	for (size_t lane = 0; lane < LANES; lane++)
		for (size_t word = 0; word < BLOCK_WORDS; word++)
			hasher->message[word].lanes[lane] =
				load_u32(hasher->blocks[lane] + 4 * word, false);
	mix_blocks(hasher);
}

#ifdef __x86_64__
#include <immintrin.h>

// Loading halves of vectors from two lanes leaves only 4 by 4 transposes, which need no shuffle
// across the halves.
__attribute__((target("avx2"))) static void take_blocks_avx2(struct hasher *hasher)
{
	for (size_t v = 0; v < VECTORS; v++) {
		const char **blocks = hasher->blocks + v * VECTOR_LANES;
#pragma GCC unroll 4
		for (size_t word = 0; word < BLOCK_WORDS; word += 4) {
			union words *out = hasher->message + word;
			__m256i rows[4];
#pragma GCC unroll 4
			for (size_t i = 0; i < 4; i++)
				rows[i] = _mm256_set_m128i(
					_mm_loadu_si128((const void *)(blocks[i + 4] + 4 * word)),
					_mm_loadu_si128((const void *)(blocks[i] + 4 * word)));
			__m256i low01 = _mm256_unpacklo_epi32(rows[0], rows[1]),
				high01 = _mm256_unpackhi_epi32(rows[0], rows[1]),
				low23 = _mm256_unpacklo_epi32(rows[2], rows[3]),
				high23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
			out[0].vectors[v] = (vector)_mm256_unpacklo_epi64(low01, low23);
			out[1].vectors[v] = (vector)_mm256_unpackhi_epi64(low01, low23);
			out[2].vectors[v] = (vector)_mm256_unpacklo_epi64(high01, high23);
			out[3].vectors[v] = (vector)_mm256_unpackhi_epi64(high01, high23);
		}
	}
	mix_blocks(hasher);
}
#endif

static void start_lane(struct hasher *hasher, size_t lane, struct str text, uint64_t *result)
{
	static const uint32_t initial[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };
	size_t whole = text.len / BLOCK_SIZE, rest = text.len % BLOCK_SIZE;
	size_t tail_blocks = rest + 1 + sizeof(uint64_t) <= BLOCK_SIZE ? 1 : 2;
	char *tail = hasher->tails[lane];

	memset(tail, 0, BLOCK_SIZE);
	memset(tail + BLOCK_SIZE, 0, BLOCK_SIZE);
	if (rest)
		memcpy(tail, text.data + whole * BLOCK_SIZE, rest);
	tail[rest] = (char)0x80;
	store_le64(tail + tail_blocks * BLOCK_SIZE - sizeof(uint64_t), (uint64_t)text.len * 8);
	hasher->blocks[lane] = whole ? text.data : tail;
	hasher->blocks_left[lane] = whole + tail_blocks;
	hasher->tail_blocks[lane] = tail_blocks;
	hasher->results[lane] = result;
	for (size_t i = 0; i < 4; i++)
		hasher->state[i].lanes[lane] = initial[i];
}

// Moves each lane to its next block, and returns the set of lanes that have none, as bits.
static unsigned advance_lanes(struct hasher *hasher)
{
	unsigned ended = 0;

	for (size_t lane = 0; lane < LANES; lane++) {
		size_t left = --hasher->blocks_left[lane];
		const char *next[] = { hasher->blocks[lane] + BLOCK_SIZE, hasher->tails[lane] };
		hasher->blocks[lane] = next[left == hasher->tail_blocks[lane]];
		ended |= (unsigned)!left << lane;
	}
	return ended;
}

static void hash_in_lanes(const struct str *texts, size_t len, uint64_t *hashes,
                          void (*take_blocks)(struct hasher *hasher))
{
	struct hasher hasher;
	size_t started = 0, done = 0;

	if (len < FEWEST_NAMES) {
		for (size_t i = 0; i < len; i++)
			hashes[i] = name_hash(texts[i]);
		return;
	}
	memset((void *)hasher.results, 0, sizeof(hasher.results));
	for (unsigned ended = (1U << LANES) - 1;; ended = advance_lanes(&hasher)) {
		for (; ended; ended &= ended - 1) {
			size_t lane = (size_t)__builtin_ctz(ended);
			if (hasher.results[lane]) {
				*hasher.results[lane] = hasher.state[0].lanes[lane] |
				                        (uint64_t)hasher.state[1].lanes[lane] << 32;
				done++;
			}
			if (started < len) {
				start_lane(&hasher, lane, texts[started], &hashes[started]);
				started++;
			} else {
				start_lane(&hasher, lane, str_from(""), NULL);
			}
		}
		if (done == len)
			return;
		take_blocks(&hasher);
	}
}

void name_hash_many_portable(const struct str *texts, size_t len, uint64_t *hashes)
{
	hash_in_lanes(texts, len, hashes, take_blocks_portable);
}

void name_hash_many(const struct str *texts, size_t len, uint64_t *hashes)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		hash_in_lanes(texts, len, hashes, take_blocks_avx2);
		return;
	}
#endif
	name_hash_many_portable(texts, len, hashes);
}
