// A cache of decoded chunks of names (name_blob.h). The compiler emits one chunk for each object
// file, so programs that share code have identical chunks, and the cache lets those be inflated and
// hashed only once. Several threads may use it at once, with one name pool.
#pragma once

#include "format/names/names.h"

struct cached_names {
	struct str chunk;
	const struct name **items;
	size_t len;
};

struct name_cache {
	pthread_mutex_t lock;
	struct arena arena;
	struct table by_chunk;
	size_t size;
	bool has_seen_blob;
};

#define NAME_CACHE_INIT { .lock = PTHREAD_MUTEX_INITIALIZER }

// Returns whether the chunks of a blob of this size should be looked up and remembered.
bool name_cache_admits(struct name_cache *cache, size_t blob_size);

// The result, which is NULL for an unknown chunk, lasts as long as the cache.
const struct cached_names *name_cache_find(struct name_cache *cache, struct str chunk);

// Copies the chunk and its list, if there is room. Failing to do so only costs time.
void name_cache_remember(struct name_cache *cache, struct cached_names names);

void name_cache_free(struct name_cache *cache);
