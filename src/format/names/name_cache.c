#include "format/names/name_cache.h"

enum {
	// The cache stops growing here, so that memory does not rise with the number of files.
	MAX_SIZE = 64 << 20,
	LARGE_BLOB = 4 << 20,
};

// Many merges have only one program, and a large one would fill the cache for nothing.
bool name_cache_admits(struct name_cache *cache, size_t blob_size)
{
	pthread_mutex_lock(&cache->lock);
	bool is_admitted = cache->has_seen_blob || blob_size < LARGE_BLOB;
	cache->has_seen_blob |= blob_size > 0;
	pthread_mutex_unlock(&cache->lock);
	return is_admitted;
}

const struct cached_names *name_cache_find(struct name_cache *cache, struct str chunk)
{
	struct table_search search = table_search(str_hash(chunk));
	const struct cached_names *names;

	pthread_mutex_lock(&cache->lock);
	while ((names = table_next(&cache->by_chunk, &search)))
		if (str_equal(names->chunk, chunk))
			break;
	pthread_mutex_unlock(&cache->lock);
	return names;
}

void name_cache_remember(struct name_cache *cache, struct cached_names names)
{
	struct arena *arena = &cache->arena;
	uint64_t key = str_hash(names.chunk);

	pthread_mutex_lock(&cache->lock);
	// A chunk is here already if its blob repeats it, or another thread was faster.
	if (cache->size < MAX_SIZE && !table_has(&cache->by_chunk, key)) {
		cache->size += names.chunk.len + names.len * sizeof(*names.items);
		names.chunk.data = arena_copy(arena, names.chunk.data, names.chunk.len, 1);
		names.items = (const struct name **)arena_copy(arena, (const void *)names.items,
		                                               names.len, sizeof(*names.items));
		const struct cached_names *copy = arena_copy(arena, &names, 1, sizeof(names));
		if (copy && names.chunk.data && names.items)
			table_add(&cache->by_chunk, key, copy);
	}
	pthread_mutex_unlock(&cache->lock);
}

void name_cache_free(struct name_cache *cache)
{
	arena_free(&cache->arena);
	table_free(&cache->by_chunk);
}
