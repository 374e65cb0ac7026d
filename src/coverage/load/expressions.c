#include "coverage/load/expressions.h"

__extension__ typedef __int128 wide_count;

// Each expression can double a value, so even wide ones must saturate.
#define WIDE_LIMIT ((wide_count)1 << 120)

bool calculator_start(struct calculator *calculator, const struct mapping *mapping,
                      const struct function_counts *counts)
{
	const size_t len = mapping->expressions.len;

	calculator->mapping = mapping;
	calculator->counts = counts;
	calculator->has_cycle = calculator->lacks_counter = calculator->has_negative = false;
	if (!VECTOR_RESERVE(&calculator->memos, len) || !VECTOR_RESERVE(&calculator->stack, len))
		return false;
	for (size_t i = 0; i < len; i++)
		calculator->memos.items[i].state = EXPRESSION_UNSEEN;
	return true;
}

static struct expression_memo *memo_of(const struct calculator *calculator, uint32_t operand)
{
	return operand % OPERAND_TAGS >= OPERAND_SUBTRACT
	               ? &calculator->memos.items[operand / OPERAND_TAGS]
	               : NULL;
}

static uint64_t counter_value(struct calculator *calculator, uint32_t operand)
{
	const struct function_counts *counts = calculator->counts;

	if (operand % OPERAND_TAGS == OPERAND_ZERO || !counts)
		return 0;
	if (operand / OPERAND_TAGS < counts->counter_count)
		return counts->counters[operand / OPERAND_TAGS];
	calculator->lacks_counter = true;
	return 0;
}

// An expression must have been worked out already, unless it is in a cycle.
static wide_count value_of(struct calculator *calculator, uint32_t operand)
{
	const struct expression_memo *memo = memo_of(calculator, operand);

	if (!memo)
		return counter_value(calculator, operand);
	if (memo->state != EXPRESSION_KNOWN) {
		calculator->has_cycle = true;
		return 0;
	}
	const wide_count value = operand % OPERAND_TAGS == OPERAND_ADD
	                                 ? memo->sides[0] + memo->sides[1]
	                                 : memo->sides[0] - memo->sides[1];
	return value > WIDE_LIMIT ? WIDE_LIMIT : value < -WIDE_LIMIT ? -WIDE_LIMIT : value;
}

static bool push_if_unseen(struct calculator *calculator, uint32_t operand)
{
	struct expression_memo *memo = memo_of(calculator, operand);

	if (!memo || memo->state != EXPRESSION_UNSEEN)
		return false;
	memo->state = EXPRESSION_PENDING;
	calculator->stack.items[calculator->stack.len++] = operand / OPERAND_TAGS;
	return true;
}

// A depth-first search with its own stack, since a long switch makes a chain of thousands.
uint64_t calculator_count(struct calculator *calculator, uint32_t operand)
{
	if (operand % OPERAND_TAGS < OPERAND_SUBTRACT)
		return counter_value(calculator, operand);
	push_if_unseen(calculator, operand);
	while (calculator->stack.len) {
		const uint32_t index = calculator->stack.items[calculator->stack.len - 1];
		const uint32_t *sides = calculator->mapping->expressions.items[index].operands;
		struct expression_memo *memo = &calculator->memos.items[index];
		if (push_if_unseen(calculator, sides[0]) || push_if_unseen(calculator, sides[1]))
			continue;
		memo->sides[0] = value_of(calculator, sides[0]);
		memo->sides[1] = value_of(calculator, sides[1]);
		memo->state = EXPRESSION_KNOWN;
		calculator->stack.len--;
	}
	const wide_count value = value_of(calculator, operand);
	calculator->has_negative |= value < 0;
	return value < 0 ? 0 : value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

void calculator_free(struct calculator *calculator)
{
	free(calculator->memos.items);
	free(calculator->stack.items);
}
