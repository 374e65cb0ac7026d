// Writing the parts of one output on several threads. The bytes and the warnings come out in the
// order of the parts, so they are the same for any number of threads. A part that is ahead of its
// turn holds a few megabytes at most, provided that it calls buffer_checkpoint().
#pragma once

#include "base/buffer.h"

// What the writer of a part is given.
struct output_part {
	size_t index;
	unsigned worker; // as in pool_run()
	struct buffer *out;
	const struct warnings *warnings;
};

struct ordered_output {
	unsigned threads;
	size_t part_count;
	struct pgokit_error *(*write_part)(void *context, const struct output_part *part);
	void *context;
	struct buffer *out; // may be NULL, if the parts only warn
	const struct warnings *warnings;
};

// Returns the error of the earliest part that fails. Nothing of a later part comes out.
struct pgokit_error *write_in_order(const struct ordered_output *job);
