// The pieces of `show`'s text that come below a line of source. `depth` is how many views they are
// nested in.
#pragma once

#include "coverage/views/view.h"
#include "coverage/write/show_options.h"

// A count in at most five bytes, such as 999, 1.23k or 18.4E.
struct short_count {
	char text[8];
	size_t len;
};

struct short_count shorten_count(uint64_t count);

void write_nesting(unsigned depth, struct buffer *out);

// The count of each region that starts on the line and differs from it, if there is one that also
// ends there. `indent` is the width of what comes before the source text.
void write_region_counts(const struct line_coverage *line, unsigned depth, size_t indent,
                         struct buffer *out);

void write_branch(const struct show_options *options, const struct branch *branch, unsigned depth,
                  struct buffer *out);
void write_decision(const struct show_options *options, const struct decision *decision,
                    unsigned depth, struct buffer *out);
