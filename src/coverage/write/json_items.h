// The values in llvm-cov's JSON. Keys are sorted, and there are no spaces.
//
// Each item of a list is written with a comma after it, and json_close_list() takes the last one
// back. So no checkpoint may come between the last item and the end of its list.
#pragma once

#include "coverage/views/view.h"

void json_close_list(struct buffer *out);

void json_text(struct buffer *out, struct str text);
void json_count(struct buffer *out, uint64_t count);
void json_tallies(struct buffer *out, const struct tallies *tallies);

// These are items of lists.
void json_segment(struct buffer *out, const struct segment *segment);
void json_region(struct buffer *out, const struct region *region, uint32_t part);
void json_branch(struct buffer *out, const struct branch *branch);
void json_decision(struct buffer *out, const struct decision *decision);
