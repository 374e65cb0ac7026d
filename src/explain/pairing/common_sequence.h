// The longest common subsequence of two lists, by the greedy algorithm of Myers ("An O(ND)
// Difference Algorithm and Its Variations", 1986). Ties are broken as in that paper, and so as in
// clang.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEQUENCE_UNMATCHED UINT32_MAX

enum {
	// Memory grows with the square of the number of unmatched items. Beyond this many, nothing
	// is matched.
	SEQUENCE_MAX_DIFFERENCES = 8000
};

struct sequences {
	uint32_t first_len, second_len;
	bool (*are_equal)(void *context, uint32_t first, uint32_t second);
	void *context;
};

// For each item of the first list, `partners` gets the index of its partner in the second, or
// SEQUENCE_UNMATCHED. Returns false when memory runs out.
bool match_sequences(struct sequences lists, uint32_t *partners);
