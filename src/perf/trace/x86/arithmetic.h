// The integer arithmetic that is interpreted, with its flags. Sizes are in bytes.
//
// Operands are first shifted to the top of a word, so that one calculation serves every size.
#pragma once

#include "perf/trace/x86/state.h"

// The tests of the conditional jumps, numbered as in their condition codes.
enum {
	TEST_OVERFLOW,
	TEST_BELOW,
	TEST_EQUAL,
	TEST_BELOW_OR_EQUAL,
	TEST_SIGN,
	TEST_PARITY,
	TEST_LESS,
	TEST_LESS_OR_EQUAL,
};

// Evaluates a condition code. Its upper three bits select a test, and its lowest bit negates it.
static inline bool condition_holds(uint8_t condition, uint64_t flags)
{
	// "Less" is not a flag, so it gets a bit above them.
	enum {
		LESS_BIT = 12
	};
	static const uint16_t tested[] = {
		[TEST_OVERFLOW] = 1 << OVERFLOW_BIT,
		[TEST_BELOW] = 1 << CARRY_BIT,
		[TEST_EQUAL] = 1 << ZERO_BIT,
		[TEST_BELOW_OR_EQUAL] = 1 << CARRY_BIT | 1 << ZERO_BIT,
		[TEST_SIGN] = 1 << SIGN_BIT,
		[TEST_PARITY] = 1 << PARITY_BIT,
		[TEST_LESS] = 1 << LESS_BIT,
		[TEST_LESS_OR_EQUAL] = 1 << LESS_BIT | 1 << ZERO_BIT,
	};
	uint64_t less = (flags >> SIGN_BIT ^ flags >> OVERFLOW_BIT) & 1;

	return (((flags & ARITHMETIC_FLAGS) | less << LESS_BIT) & tested[condition >> 1] ? 1 : 0) ^
	       (condition & 1);
}

static inline uint64_t at_top(uint64_t value, unsigned size)
{
	return value << (64 - 8 * size);
}

static inline uint64_t low_bytes(uint64_t value, unsigned size)
{
	return value & UINT64_MAX >> (64 - 8 * size);
}

static inline int64_t sign_extend(uint64_t value, unsigned size)
{
	return (int64_t)at_top(value, size) >> (64 - 8 * size);
}

// Writes to a register as an instruction does. A write of 4 bytes clears the upper half, but a
// smaller one keeps the rest.
static inline void write_register(uint64_t *reg, uint64_t value, unsigned size)
{
	static const uint64_t kept[9] = { [1] = ~UINT64_C(0xff), [2] = ~UINT64_C(0xffff) };

	*reg = (*reg & kept[size]) | low_bytes(value, size);
}

// Returns the flags that depend only on the result, which are all that a logical operation sets.
static inline uint64_t result_flags(uint64_t result, unsigned size)
{
	uint64_t top = at_top(result, size);

	return (uint64_t)(top == 0) << ZERO_BIT | top >> 63 << SIGN_BIT |
	       (uint64_t)!__builtin_parity((uint8_t)result) << PARITY_BIT;
}

static inline uint64_t sum_flags(uint64_t a, uint64_t b, unsigned size)
{
	uint64_t sum = a + b;

	return result_flags(sum, size) |
	       (uint64_t)(at_top(sum, size) < at_top(a, size)) << CARRY_BIT |
	       ((a ^ b ^ sum) & 1 << AUXILIARY_CARRY_BIT) |
	       at_top((a ^ sum) & (b ^ sum), size) >> 63 << OVERFLOW_BIT;
}

static inline uint64_t difference_flags(uint64_t a, uint64_t b, unsigned size)
{
	uint64_t difference = a - b;

	return result_flags(difference, size) |
	       (uint64_t)(at_top(a, size) < at_top(b, size)) << CARRY_BIT |
	       ((a ^ b ^ difference) & 1 << AUXILIARY_CARRY_BIT) |
	       at_top((a ^ b) & (a ^ difference), size) >> 63 << OVERFLOW_BIT;
}

// `carry` has the last bit that was shifted out as its lowest. The overflow flag is defined only
// for a shift by 1, where it says whether the sign changed.
static inline uint64_t shift_flags(uint64_t before, uint64_t after, uint64_t carry, unsigned size)
{
	return result_flags(after, size) | (carry & 1) << CARRY_BIT |
	       at_top(before ^ after, size) >> 63 << OVERFLOW_BIT;
}
