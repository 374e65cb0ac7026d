// The Mersenne Twister, as in std::mt19937.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	TWISTER_WORDS = 624,
	TWISTER_SHIFT = 397,
};

struct twister {
	uint32_t words[TWISTER_WORDS];
	size_t next;
};

static inline void twister_seed(struct twister *t, uint32_t seed)
{
	for (uint32_t i = 0; i < TWISTER_WORDS; i++) {
		t->words[i] = seed;
		seed = 1812433253U * (seed ^ seed >> 30) + i + 1;
	}
	t->next = 0;
}

// Returns a random number from 0 to 1.
static inline float twister_fraction(struct twister *t)
{
	size_t at = t->next, after = (at + 1) % TWISTER_WORDS;
	uint32_t x = (t->words[at] & 0x80000000U) | (t->words[after] & 0x7fffffffU);

	x = t->words[(at + TWISTER_SHIFT) % TWISTER_WORDS] ^ x >> 1 ^ (x & 1 ? 0x9908b0dfU : 0);
	t->words[at] = x;
	t->next = after;
	x ^= x >> 11;
	x ^= x << 7 & 0x9d2c5680U;
	x ^= x << 15 & 0xefc60000U;
	x ^= x >> 18;
	return (float)x * 0x1p-32F;
}
