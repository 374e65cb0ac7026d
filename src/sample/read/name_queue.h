// Interns names in batches. A look-up misses the cache twice: once for the hash table, and once for
// the text that it compares. In a batch, prefetching overlaps those misses.
#pragma once

#include "sample/model.h"

// Set `len` to 0 to get an empty queue.
struct sample_name_queue {
	size_t len;
	struct sample_wanted_name items[SAMPLE_MAX_WANTED_NAMES];
};

// Both functions return false when memory runs out.
bool sample_name_queue_flush(struct sample_name_queue *queue, struct sample_profile *profile);

// Sets `*out` to sample_name() of `text`, at the latest during the next flush. `text` and `out`
// must stay valid until then.
static inline bool sample_name_queue_add(struct sample_name_queue *queue,
                                         struct sample_profile *profile, struct str text,
                                         const struct name **out)
{
	queue->items[queue->len++] = (struct sample_wanted_name){ text, str_hash(text), out };
	return queue->len < ARRAY_LEN(queue->items) || sample_name_queue_flush(queue, profile);
}
