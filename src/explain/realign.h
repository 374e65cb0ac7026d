// Finding where the sampled lines of a function are now, after an edit.
#pragma once

#include "explain/survey/surveyed_code.h"

#define REALIGN_UNSURE UINT32_MAX

enum {
	// Offsets from here on are negative. Most are of code that optimisation has put on line 0.
	REALIGN_LINE_LIMIT = (SAMPLE_MAX_LINE + 1) / 2
};

struct line_move {
	uint32_t from;
	uint32_t to; // REALIGN_UNSURE if it is gone, or if two places fit equally well
};

// The lines that are not where they were, in order.
struct line_moves {
	struct line_move *items;
	size_t len;
};

// Compares a function's sampled places and callees with those of its code. `out` lives in `arena`.
// False when memory runs out.
bool realign(const struct code_sites *sampled, const struct code_sites *code, struct arena *arena,
             struct line_moves *out);

// Where the line is now, or REALIGN_UNSURE.
uint32_t line_moves_find(const struct line_moves *moves, uint32_t line);
