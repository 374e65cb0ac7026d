// Passing a file on to the sum of a merge while it is being read.
//
// A reader works in short stretches, each between sample_feed_enter() and sample_feed_leave(). It
// puts the functions that fit an outline in a batch, and the others in a private profile, the part.
// Both are added at the end of the stretch, while they are still in the CPU cache. During a stretch
// the part also finds the names that other readers have interned.
#pragma once

#include "sample/merge/merge.h"

// Set the first two members and zero the rest. Without a merger in the outlet, the calls below do
// nothing, and the whole file stays in the part.
struct sample_feed {
	struct sample_outlet outlet;
	struct sample_profile *part;
	bool is_holding;
	struct arena own_arena; // the part's, while that has one of the merger's
	struct sample_batch batch;
};

static inline bool sample_feed_takes_functions(const struct sample_feed *feed)
{
	return feed->outlet.merger && !feed->outlet.is_all_or_nothing && !feed->is_holding;
}

void sample_feed_enter(struct sample_feed *feed);

// This may empty the part, which keeps its flags. Returns `err`, the result of the stretch, or else
// an error of its own.
struct pgokit_error *sample_feed_leave(struct sample_feed *feed, struct pgokit_error *err);

// Makes all further functions stay in the part until sample_feed_finish(), for a file in which they
// are complete only at its end. This waits while too many other readers hold a file. Call it
// between stretches.
void sample_feed_hold(struct sample_feed *feed);
struct pgokit_error *sample_feed_finish(struct sample_feed *feed);

void sample_feed_free(struct sample_feed *feed);
