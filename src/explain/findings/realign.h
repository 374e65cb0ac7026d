// Finds where the sampled lines of a function are after its source has been edited. As in a sample
// profile, a line is an offset from the function's first line.
#pragma once

#include "explain/survey/surveyed_code.h"

#define REALIGN_UNSURE UINT32_MAX

enum {
	// Line offsets from this value up are negative numbers that have wrapped around. Most
	// belong to code that optimisation has put on line 0.
	REALIGN_LINE_LIMIT = (SAMPLE_MAX_LINE + 1) / 2
};

struct line_move {
	uint32_t from;
	uint32_t to; // REALIGN_UNSURE if the line is gone, or if two positions fit equally well
};

// The lines that have moved, sorted by `from`.
struct line_moves {
	struct line_move *items;
	size_t len;
};

// Aligns a function's sampled locations and callees with those of its current code. `out` is
// allocated in `arena`. Returns false when memory runs out.
bool realign(const struct code_sites *sampled, const struct code_sites *code, struct arena *arena,
             struct line_moves *out);

// Returns the line's current offset, or REALIGN_UNSURE.
uint32_t line_moves_find(const struct line_moves *moves, uint32_t line);
