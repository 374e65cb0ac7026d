// A cache of raw layouts (layout.h) that all threads share. When it is full, the least recently
// used layout is evicted.
#pragma once

#include "instr/raw/layout.h"

struct raw_cache {
	struct name_pool *names;                 // borrowed
	const struct raw_correlator *correlator; // borrowed; may be NULL
	struct spare_threads *spare;             // borrowed; may be NULL
	bool trusts_build_ids;                   // see raw_layout_compare_build_id()
	struct name_cache chunks;
	pthread_mutex_t lock;
	pthread_cond_t decoded;
	VECTOR(struct raw_layout *) layouts; // oldest first
	VECTOR(uint64_t) keys_in_progress;
	size_t memory;
	uint64_t clock;
};

#define RAW_CACHE_INIT(pool)                                                                       \
	{ .names = (pool),                                                                         \
	  .chunks = NAME_CACHE_INIT,                                                               \
	  .lock = PTHREAD_MUTEX_INITIALIZER,                                                       \
	  .decoded = PTHREAD_COND_INITIALIZER }

// Finds the layout of a dump in the cache, or decodes and caches it. The dump's sections must not
// be truncated. The caller gets a reference, and drops it with raw_cache_release().
struct pgokit_error *raw_cache_acquire(struct raw_cache *cache, struct input *file,
                                       const struct raw_header *header, struct raw_layout **out,
                                       struct raw_placement *placement);

// Drops a reference, and frees the layout with the last one.
void raw_cache_release(struct raw_cache *cache, struct raw_layout *layout);

void raw_cache_free(struct raw_cache *cache);
