// The functions with the largest counts, found in one pass that keeps few of the others.
#pragma once

#include "instr/view.h"

struct ranked_function {
	const struct name *name;
	uint64_t max, position;
	bool owns_name;
};

// Set the first two members, and zero the rest.
struct ranking {
	uint64_t limit; // how many functions are wanted
	uint64_t floor; // the least maximum that is wanted; it rises as the ranking fills
	VECTOR(struct ranked_function) functions;
	struct arena names;
	uint64_t added;
};

// These return false when memory runs out.
bool ranking_add(struct ranking *ranking, const struct record_view *view);

static inline bool ranking_offer(struct ranking *ranking, const struct record_view *view)
{
	return !ranking->limit || record_view_max(view) < ranking->floor ||
	       ranking_add(ranking, view);
}

// Leaves the wanted functions, largest first, and those with equal counts in the order offered.
void ranking_finish(struct ranking *ranking);

void ranking_free(struct ranking *ranking);
