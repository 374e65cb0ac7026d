// Which source file became which, as its static functions show it.
//
// A file is known by its symbol_origin(), which is all that a profile says about it. Each function
// that is known in both builds is a vote for one move.
#pragma once

#include "base/memory.h"
#include "base/str.h"
#include "base/table.h"

enum file_verdict {
	FILES_UNKNOWN,
	FILES_SAME,   // more functions of the old file went to this one than to any other
	FILES_DIFFER, // it has a vote, but the other functions of both files outvote it
};

struct file_move {
	uint64_t from, to;
	size_t votes;
};

// The votes for the two best moves from an old file, or to a new one.
struct file_votes {
	size_t most, second;
};

// All zeros is an empty one. Add the votes, finish it, and then ask. The functions that return a
// bool return false when memory runs out.
struct file_moves {
	bool breaks_ties; // whether the user of the verdicts may choose by FILES_SAME
	VECTOR(struct file_move) moves;
	VECTOR(struct file_votes) files;
	struct table move_index, old_index, new_index;
};

// Does nothing if either origin is empty.
bool file_moves_add(struct file_moves *moves, struct str old, struct str new);
bool file_moves_finish(struct file_moves *moves);
enum file_verdict file_moves_judge(const struct file_moves *moves, struct str old, struct str new);

void file_moves_free(struct file_moves *moves);
