// Places in a source file. Lines and columns count from 1, and columns are in bytes.
#pragma once

#include "base/numbers.h"

// The column at which a range of whole lines ends.
#define END_OF_LINE UINT32_MAX

struct position {
	uint32_t line, column;
};

// The end is just past the last byte.
struct range {
	struct position start, end;
};

// Returns a number that orders positions.
static inline uint64_t position_key(struct position at)
{
	return (uint64_t)at.line << 32 | at.column;
}

static inline int range_compare(struct range a, struct range b)
{
	const int order = COMPARE(position_key(a.start), position_key(b.start));

	return order ? order : COMPARE(position_key(a.end), position_key(b.end));
}

static inline uint64_t range_hash(struct range range)
{
	return mix_u64(position_key(range.start)) ^ position_key(range.end);
}
