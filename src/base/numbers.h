// Saturating arithmetic, comparisons and unaligned loads.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	uint64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t saturating_multiply(uint64_t a, uint64_t b)
{
	uint64_t product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// Returns how many bytes of padding bring `size` up to a multiple of 8.
static inline uint64_t padding_to_8(uint64_t size)
{
	return -size & 7;
}

// Spreads the bits of a key that is not already a hash.
static inline uint64_t mix_u64(uint64_t x)
{
	x = (x ^ x >> 31) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 29) * 0x94d049bb133111eb;
	return x ^ x >> 32;
}

static inline uint16_t load_u16(const void *bytes, bool big_endian)
{
	uint16_t value;

	memcpy(&value, bytes, sizeof(value));
	return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static inline uint32_t load_u32(const void *bytes, bool big_endian)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t load_u64(const void *bytes, bool big_endian)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

static inline void store_le64(void *bytes, uint64_t value)
{
	if (HOST_IS_BIG_ENDIAN)
		value = __builtin_bswap64(value);
	memcpy(bytes, &value, sizeof(value));
}

static inline int compare_u64_items(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
