// Interning many names at once. One look-up waits for memory twice, for the table and then for the
// text to compare with; in a batch, those waits overlap.
#pragma once

#include "sample/model.h"

enum {
	SAMPLE_NAME_QUEUE_SIZE = 64
};

// Set `len` to 0 to get an empty queue.
struct sample_name_queue {
	size_t len;
	struct sample_queued_name {
		struct str text;
		uint64_t key;
		const struct name **out;
	} items[SAMPLE_NAME_QUEUE_SIZE];
};

// Sets `*out` to sample_name() of the text, at the latest in the next flush. Both must last till
// then. These two are false when memory runs out.
bool sample_name_queue_add(struct sample_name_queue *queue, struct sample_profile *profile,
                           struct str text, const struct name **out);
bool sample_name_queue_flush(struct sample_name_queue *queue, struct sample_profile *profile);
