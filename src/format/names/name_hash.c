// Each step of MD5 (RFC 1321) needs the result of the one before, so a single hash leaves most of
// the processor idle. name_hash_many() runs the same steps on vectors, with a different name in
// each lane. The names are sorted by length, so that those which go together also end together.
#include "format/names/name_hash.h"

#include <md5.h>

#include "base/numbers.h"

enum {
	BLOCK_SIZE = 64,
	BLOCK_WORDS = 16,
	VECTOR_LANES = 8,
	// The steps of the other vectors fill the time in which one waits for a result.
	VECTORS = 3,
	LANES = VECTORS * VECTOR_LANES,
	FEWEST_NAMES = 4, // for which vectors are faster
	SORTED_AT_ONCE = 40 * LANES,
	LENGTH_CLASSES = 64,
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))
// Checking the unrolled steps would take a compiler minutes, and they touch only the hasher.
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

typedef uint32_t vector __attribute__((vector_size(4 * VECTOR_LANES)));

// One word of every lane.
union words {
	vector vectors[VECTORS];
	uint32_t lanes[LANES];
};

// The names that are being hashed, one in each lane.
struct hasher {
	union words state[4], message[BLOCK_WORDS];
	union words is_busy;       // all ones in the lanes whose names have not ended
	const char *blocks[LANES]; // Each lane takes its next block from `offset` bytes past these.
	size_t offset;
	const uint32_t *sines; // Constants that the compiler cannot see are loaded, not built.
	// From BLOCK_SIZE on, what follows a name's whole blocks: its last bytes, the padding and
	// its length.
	char tails[LANES][3 * BLOCK_SIZE];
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
UNSANITIZED ALWAYS_INLINE void mix_blocks(struct hasher *hasher)
{
	static const uint8_t shifts[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	static const uint8_t first_word[4] = { 0, 1, 5, 0 }, word_stride[4] = { 1, 5, 3, 7 };
	vector state[4][VECTORS];

#pragma GCC unroll 12
	for (unsigned i = 0; i < 4 * VECTORS; i++)
		state[i / VECTORS][i % VECTORS] = hasher->state[i / VECTORS].vectors[i % VECTORS];
#pragma GCC unroll 192
	for (unsigned i = 0; i < 64 * VECTORS; i++) {
		unsigned step = i / VECTORS, v = i % VECTORS, round = step / 16;
		unsigned word = (first_word[round] + word_stride[round] * step) % BLOCK_WORDS;
		unsigned shift = shifts[round][step % 4];
		vector b = state[(1 - step) % 4][v], c = state[(2 - step) % 4][v],
		       d = state[(3 - step) % 4][v];
		vector sum = state[-step % 4][v] + hasher->message[word].vectors[v] +
		             hasher->sines[step];
		sum += round == 0   ? d ^ (b & (c ^ d))
		       : round == 1 ? (c & ~d) | (b & d)
		       : round == 2 ? (step % 2 ? b ^ (c ^ d) : (b ^ c) ^ d)
		                    : c ^ (b | ~d);
		state[-step % 4][v] = b + (sum << shift | sum >> (32 - shift));
	}
#pragma GCC unroll 12
	for (unsigned i = 0; i < 4 * VECTORS; i++)
		hasher->state[i / VECTORS].vectors[i % VECTORS] +=
			state[i / VECTORS][i % VECTORS] & hasher->is_busy.vectors[i % VECTORS];
}

UNSANITIZED static void mix_blocks_portable(struct hasher *hasher)
{
	mix_blocks(hasher);
}

static void take_blocks_portable(struct hasher *hasher)
{
	for (size_t lane = 0; lane < LANES; lane++)
		for (size_t word = 0; word < BLOCK_WORDS; word++)
			hasher->message[word].lanes[lane] =
				load_u32(hasher->blocks[lane] + hasher->offset + 4 * word, false);
	mix_blocks_portable(hasher);
}

#ifdef __x86_64__
#include <immintrin.h>

UNSANITIZED __attribute__((target("avx2"))) static void mix_blocks_avx2(struct hasher *hasher)
{
	mix_blocks(hasher);
}

// Loading halves of vectors from two lanes leaves only 4 by 4 transposes, which need no shuffle
// across the halves.
__attribute__((target("avx2"))) static void take_blocks_avx2(struct hasher *hasher)
{
	for (size_t v = 0; v < VECTORS; v++) {
		const char *blocks[VECTOR_LANES];
		for (size_t i = 0; i < VECTOR_LANES; i++)
			blocks[i] = hasher->blocks[v * VECTOR_LANES + i] + hasher->offset;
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
	mix_blocks_avx2(hasher);
}
#endif

static size_t block_count(struct str text)
{
	return (text.len + sizeof(uint64_t)) / BLOCK_SIZE + 1;
}

// Names of one class, but for the last, have as many whole blocks, and as many blocks in all.
static size_t length_class(struct str text)
{
	return (size_t)min_u64(text.len / BLOCK_SIZE + block_count(text), LENGTH_CLASSES) - 1;
}

// Copies of a fixed size take no branch, so a name of a block or more has its last 64 bytes copied.
static void write_tail(struct str text, char *space)
{
	static const char padding[BLOCK_SIZE] = { (char)0x80 };
	const size_t rest = text.len % BLOCK_SIZE;
	char *tail = space + BLOCK_SIZE;

	if (text.len >= BLOCK_SIZE)
		memcpy(space + rest, text.data + text.len - BLOCK_SIZE, BLOCK_SIZE);
	else if (rest)
		memcpy(tail, text.data, rest);
	memcpy(tail + rest, padding, BLOCK_SIZE);
	store_le64(tail + (block_count(text) - text.len / BLOCK_SIZE) * BLOCK_SIZE -
	                   sizeof(uint64_t),
	           (uint64_t)text.len * 8);
}

static void start_group(struct hasher *hasher, const struct str *texts)
{
	static const uint32_t initial[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };

	hasher->sines = sines;
	for (size_t v = 0; v < VECTORS; v++) {
		hasher->is_busy.vectors[v] = ~(vector){ 0 };
		for (size_t i = 0; i < 4; i++)
			hasher->state[i].vectors[v] = (vector){ 0 } + initial[i];
	}
	for (size_t lane = 0; lane < LANES; lane++) {
		write_tail(texts[lane], hasher->tails[lane]);
		hasher->blocks[lane] = texts[lane].data;
	}
}

// Points each lane to its block of this number. One whose name has ended repeats its last block.
static void seek_block(struct hasher *hasher, const struct str *texts, size_t block)
{
	hasher->offset = 0;
	for (size_t lane = 0; lane < LANES; lane++) {
		size_t whole = texts[lane].len / BLOCK_SIZE, last = block_count(texts[lane]) - 1;
		const char *starts[] = { texts[lane].data, hasher->tails[lane] + BLOCK_SIZE };
		bool is_in_tail = block >= whole;
		hasher->blocks[lane] = starts[is_in_tail] +
		                       (min_u64(block, last) - is_in_tail * whole) * BLOCK_SIZE;
		hasher->is_busy.lanes[lane] = -(uint32_t)(block <= last);
	}
}

// Hashes a name in each lane. They must be in the order of sort_by_length().
static void hash_group(struct hasher *hasher, const struct str *texts,
                       void (*take_blocks)(struct hasher *hasher))
{
	size_t shortest = texts[LANES - 1].len, longest = texts[0].len, block = 0;

	for (size_t lane = 0; length_class(texts[lane]) == LENGTH_CLASSES - 1 && lane < LANES - 1;
	     lane++) {
		shortest = (size_t)min_u64(shortest, texts[lane].len);
		longest = (size_t)max_u64(longest, texts[lane + 1].len);
	}
	start_group(hasher, texts);
	for (; block < shortest / BLOCK_SIZE; block++) {
		hasher->offset = block * BLOCK_SIZE;
		take_blocks(hasher);
	}
	const size_t end = block_count((struct str){ .len = longest });
	if (block == longest / BLOCK_SIZE && end == block_count((struct str){ .len = shortest })) {
		for (size_t lane = 0; lane < LANES; lane++)
			hasher->blocks[lane] = hasher->tails[lane];
		for (hasher->offset = BLOCK_SIZE; block < end;
		     block++, hasher->offset += BLOCK_SIZE)
			take_blocks(hasher);
	}
	for (; block < end; block++) {
		seek_block(hasher, texts, block);
		take_blocks(hasher);
	}
}

struct sorted_names {
	struct str texts[SORTED_AT_ONCE];
	uint16_t places[SORTED_AT_ONCE]; // where each was before
};

// Sorts by falling length class, and repeats the last name to fill its group.
static void sort_by_length(const struct str *texts, size_t len, struct sorted_names *out)
{
	uint16_t next[LENGTH_CLASSES] = { 0 };
	uint8_t classes[SORTED_AT_ONCE];

	for (size_t i = 0; i < len; i++)
		next[classes[i] = (uint8_t)length_class(texts[i])]++;
	for (size_t class = LENGTH_CLASSES, start = 0; class--;) {
		size_t count = next[class];
		next[class] = (uint16_t)start;
		start += count;
	}
	for (size_t i = 0; i < len; i++) {
		size_t place = next[classes[i]]++;
		out->texts[place] = texts[i];
		out->places[place] = (uint16_t)i;
	}
	for (size_t i = len; i % LANES; i++) {
		out->texts[i] = out->texts[len - 1];
		out->places[i] = out->places[len - 1];
	}
}

static void hash_in_lanes(const struct str *texts, size_t len, uint64_t *hashes,
                          void (*take_blocks)(struct hasher *hasher))
{
	struct sorted_names sorted;
	struct hasher hasher;
	size_t done = 0;

	for (size_t count; len - done >= FEWEST_NAMES; done += count) {
		count = (size_t)min_u64(SORTED_AT_ONCE, len - done);
		sort_by_length(texts + done, count, &sorted);
		for (size_t first = 0; first < count; first += LANES) {
			hash_group(&hasher, sorted.texts + first, take_blocks);
			for (size_t lane = 0; lane < LANES; lane++)
				hashes[done + sorted.places[first + lane]] =
					hasher.state[0].lanes[lane] |
					(uint64_t)hasher.state[1].lanes[lane] << 32;
		}
	}
	for (; done < len; done++)
		hashes[done] = name_hash(texts[done]);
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
