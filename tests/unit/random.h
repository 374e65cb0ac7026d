// Seeded random numbers, which are the same on every machine.
#pragma once

#include "base/numbers.h"

static inline uint64_t random_bits(uint64_t *seed)
{
	*seed += 0x9e3779b97f4a7c15;
	return mix_u64(*seed);
}

static inline uint32_t random_below(uint64_t *seed, uint64_t limit)
{
	return (uint32_t)(random_bits(seed) % limit);
}
