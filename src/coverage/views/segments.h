// Flattening nested regions into segments. A segment starts at a position, and its count holds
// until the next one starts. For `if (x) y();` in a function that ran 5 times, the segments might
// be 5 at the start, 2 at `y()`, and 5 again after it.
#pragma once

#include "coverage/model.h"

struct segment {
	struct position at;
	uint64_t count;
	bool is_counted; // It is not outside all functions, nor skipped.
	bool is_entry;   // A region starts here, rather than going on after an inner one.
	bool is_gap;
};

struct segments {
	struct segment *items;
	size_t len, capacity;
};

// All zeros is an empty one. It reuses its memory for each set of regions.
struct segment_builder {
	VECTOR(struct region) regions, spare;
	struct index_table by_range; // over `regions`, while combining
	VECTOR(uint32_t) stack, heap;
};

// Adds the regions of one part. False when memory runs out.
bool segment_builder_add(struct segment_builder *builder, struct region_slice regions);

// Adds them so many times, and regions with one range are combined at once. That saves most of the
// sorting where there are many instantiations. Do not mix the two.
bool segment_builder_combine(struct segment_builder *builder, struct region_slice regions,
                             uint32_t times);

// Replaces `out` with the segments of the added regions, and empties the builder.
bool segment_builder_finish(struct segment_builder *builder, struct segments *out);

// Makes the lines look as if the preprocessor had skipped them.
bool segments_skip_lines(struct segments *segments, const struct line_spans *lines);

void segment_builder_free(struct segment_builder *builder);
