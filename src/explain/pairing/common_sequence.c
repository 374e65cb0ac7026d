// A path through the two lists takes an item of either for one difference, or a pair of equal items
// for none. Row d of the table holds how far into the first list a path with d differences gets,
// for each number of those differences that it spends on the first list.
#include "explain/pairing/common_sequence.h"

#include "base/memory.h"

// A point on a path: how many items of each list it has taken.
struct point {
	int64_t first, second;
};

static size_t row_start(size_t differences)
{
	return differences * (differences + 1) / 2;
}

// Whether the best path to this cell takes its last unmatched item from the second list.
static bool skips_second(const uint32_t *table, size_t row, size_t spent)
{
	const uint32_t *above = table + row_start(row - 1);

	return spent == 0 || (spent != row && above[spent - 1] < above[spent]);
}

// Returns the point just after the last difference of the best path to this cell.
static struct point last_difference(const uint32_t *table, size_t row, size_t spent)
{
	int64_t first = 0;

	if (row) {
		const uint32_t *above = table + row_start(row - 1);
		first = skips_second(table, row, spent) ? above[spent] : above[spent - 1] + 1;
	}
	return (struct point){ first, first - 2 * (int64_t)spent + (int64_t)row };
}

static void trace_back(const uint32_t *table, size_t row, size_t spent, uint32_t *partners)
{
	for (;; row--) {
		struct point at = last_difference(table, row, spent);
		while (at.first < table[row_start(row) + spent])
			partners[at.first++] = (uint32_t)at.second++;
		if (!row)
			return;
		spent -= !skips_second(table, row, spent);
	}
}

bool match_sequences(struct sequences lists, uint32_t *partners)
{
	AUTO_VECTOR(uint32_t) table = { 0 };

	for (size_t i = 0; i < lists.first_len; i++)
		partners[i] = SEQUENCE_UNMATCHED;
	for (size_t row = 0; row <= SEQUENCE_MAX_DIFFERENCES; row++) {
		if (!VECTOR_RESERVE(&table, row_start(row + 1)))
			return false;
		for (size_t spent = 0; spent <= row; spent++) {
			struct point at = last_difference(table.items, row, spent);
			while (at.first < lists.first_len && at.second < lists.second_len &&
			       lists.are_equal(lists.context, (uint32_t)at.first,
			                       (uint32_t)at.second))
				at = (struct point){ at.first + 1, at.second + 1 };
			table.items[row_start(row) + spent] = (uint32_t)at.first;
			if (at.first >= lists.first_len && at.second >= lists.second_len) {
				trace_back(table.items, row, spent, partners);
				return true;
			}
		}
	}
	return true;
}
