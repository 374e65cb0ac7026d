// Working out the counts that a mapping's operands stand for.
#pragma once

#include "coverage/load/counts.h"
#include "coverage/mapping/decode.h"

enum expression_state {
	EXPRESSION_UNSEEN,
	EXPRESSION_PENDING,
	EXPRESSION_KNOWN,
};

// An expression's operator is in the operands that refer to it, so its two sides are remembered
// rather than its value. They are wide, since a difference of 64-bit counts may be negative.
struct expression_memo {
	__extension__ __int128 sides[2];
	enum expression_state state;
};

// All zeros is an unused one. It can serve many functions in turn, and reuses its memory.
struct calculator {
	const struct mapping *mapping;
	const struct function_counts *counts; // NULL if the function never ran
	VECTOR(struct expression_memo) memos;
	VECTOR(uint32_t) stack;

	// What went wrong since the start. The count is then 0.
	bool has_cycle;
	bool lacks_counter; // The profile's record has fewer counters than the mapping uses.
	bool has_negative;  // Counters lost updates to a race, or missed a jump out of a function.
};

// False when memory runs out.
bool calculator_start(struct calculator *calculator, const struct mapping *mapping,
                      const struct function_counts *counts);

uint64_t calculator_count(struct calculator *calculator, uint32_t operand);

void calculator_free(struct calculator *calculator);
