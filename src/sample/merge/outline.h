// An outline is a top-level function as one flat array, in the order in which files list it:
//
//     main:300:1         total, head
//      1: 100 f:60       line 1, target f
//      2: g:200          inlinee g
//       1: 200           line 1, one level deeper
//                        end
//
// Merges add outlines instead of the trees of model.h, whose every pointer is a cache miss. An
// outline has no room for contexts, checksums, attributes or vtables.
#pragma once

#include "sample/model.h"

enum {
	SAMPLE_OUTLINE_MAX_DEPTH = 63
};

// A key holds, from the top: the depth, inverted so that the body of an inlinee sorts before what
// follows that inlinee; a bit for inlinees; the location; and a bit for call targets.
#define SAMPLE_KEY_TOTAL UINT64_C(0)
#define SAMPLE_KEY_HEAD UINT64_C(1)
#define SAMPLE_KEY_END UINT64_MAX
#define SAMPLE_KEY_TARGET_BIT UINT64_C(1)
#define SAMPLE_KEY_INLINEE_BIT (UINT64_C(1) << 49)
#define SAMPLE_KEY_DEPTH_SHIFT 50

struct sample_item {
	uint64_t key;
	const struct name *name; // of the function, a call target or an inlinee; otherwise NULL
	uint64_t count;
};

struct sample_outline {
	struct sample_item *items;
	size_t len, capacity; // `len` includes the end
};

// `depth` is 0 in the top-level function, and the line is at most SAMPLE_MAX_LINE.
static inline uint64_t sample_line_key(size_t depth, struct sample_location location)
{
	return (uint64_t)(SAMPLE_OUTLINE_MAX_DEPTH + 1 - depth) << SAMPLE_KEY_DEPTH_SHIFT |
	       sample_location_key(location) << 1;
}

// Orders two items of the same function or inlinee. Call targets are ordered by the address of
// their name, which is the cheapest, and inlinees as files order them.
int sample_item_compare(const struct sample_item *a, const struct sample_item *b);

// Whether the items of the function and of each inlinee are in order, without repeats.
bool sample_outline_is_sorted(struct sample_outline outline);

// Adds the function to a profile. It need not be sorted. Returns false when memory runs out.
bool sample_outline_expand(struct sample_outline outline, struct sample_profile *profile);

struct sample_span {
	size_t first, len;
};

// Outlines that have been read, one after another. All zeros is an empty batch.
struct sample_batch {
	struct sample_outline all;
	VECTOR(struct sample_span) functions;
	VECTOR(struct sample_span) target_lists; // those with several targets, not yet sorted
};

// Ends the function that a reader has written after `batch->all.len`, up to `end`. There must be
// room for one more item. Returns false when memory runs out.
bool sample_batch_keep(struct sample_batch *batch, struct sample_item *end);

// Forgets the function that a reader has started to write.
void sample_batch_discard(struct sample_batch *batch);

// Tells the batch of the call targets of one line. Returns false when memory runs out.
static inline bool sample_batch_note_targets(struct sample_batch *batch,
                                             const struct sample_item *first,
                                             const struct sample_item *end)
{
	return end - first < 2 ||
	       VECTOR_PUSH(&batch->target_lists,
	                   (struct sample_span){ (size_t)(first - batch->all.items),
	                                         (size_t)(end - first) });
}

// Call this once all names are set. Files list call targets by their counts, which vary.
void sample_batch_sort_targets(struct sample_batch *batch);

void sample_batch_clear(struct sample_batch *batch);
void sample_batch_free(struct sample_batch *batch);
