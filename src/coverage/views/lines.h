// The counts of lines, from segments.
#pragma once

#include "coverage/views/segments.h"

struct line_coverage {
	bool is_code;
	bool has_several_regions; // that start on it
	// The larger of the count that is carried into the line, and those of its regions.
	uint64_t count;
	const struct segment *carried;  // the last segment of the earlier lines, or NULL
	const struct segment *segments; // those that start on it
	size_t segment_count;
};

struct line_walk {
	const struct segment *next, *end, *carried;
	uint32_t next_line; // for line_walk_next_run()
};

static inline struct line_walk line_walk_start(const struct segments *segments)
{
	const struct segment *first = segments->items;

	return (struct line_walk){ first, first ? first + segments->len : NULL, NULL, 1 };
}

// Whether no later line is code.
static inline bool line_walk_has_ended(const struct line_walk *walk)
{
	return walk->next == walk->end;
}

// Call it with rising numbers, and leave out no line on which a segment starts.
struct line_coverage line_walk_take(struct line_walk *walk, uint32_t number);

// Lines of code that follow each other and have one count.
struct line_run {
	uint32_t first, last;
	uint64_t count;
};

// Returns false after the last line of code.
bool line_walk_next_run(struct line_walk *walk, struct line_run *out);

struct tally segments_tally_lines(const struct segments *segments);
