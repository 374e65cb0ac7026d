#include "instr/raw/cache.h"

enum {
	MAX_MEMORY = 256 << 20,
	MAX_LAYOUTS = 1024,
	MIN_LAYOUTS = 4,     // kept however large they are
	MAX_LOOK_ALIKES = 8, // layouts with the same key; each costs a comparison
};

// Hashes the binary IDs and the section sizes. Dumps of one binary have the same key, and other
// dumps usually do not, so the key only selects candidates for raw_layout_compare().
static struct pgokit_error *layout_key(struct input *file, const struct raw_header *header,
                                       uint64_t *out)
{
	size_t size = (size_t)min_u64(header->sizes[RAW_BINARY_IDS], 256);
	struct pgokit_error *err;
	struct str ids;

	if ((err = input_view(file, header->offsets[RAW_BINARY_IDS], size, &ids)))
		return err;
	*out = str_hash(ids) ^
	       str_hash((struct str){ (const char *)header->sizes, sizeof(header->sizes) });
	return NULL;
}

static void drop_reference(struct raw_layout *layout)
{
	if (--layout->references == 0)
		raw_layout_free(layout);
}

static uint64_t *find_in_progress(const struct raw_cache *cache, uint64_t key)
{
	FOR_EACH(other, &cache->keys_in_progress)
		if (*other == key)
			return other;
	return NULL;
}

// Returns a reference to the next layout that has this key and a serial number above `after`. If
// another thread is decoding a layout with this key, it waits for that rather than repeat the work.
// If it returns NULL, the key is marked as in progress, and the caller must call decode(). The
// caller holds the lock.
static struct raw_layout *next_candidate(struct raw_cache *cache, uint64_t key, uint64_t after)
{
	for (;;) {
		FOR_EACH(layout, &cache->layouts) {
			if ((*layout)->key == key && (*layout)->serial > after) {
				(*layout)->references++;
				(*layout)->last_use = ++cache->clock;
				return *layout;
			}
		}
		if (!find_in_progress(cache, key))
			break;
		spare_threads_give(cache->spare, 1); // The decoder may use it.
		pthread_cond_wait(&cache->decoded, &cache->lock);
		pthread_mutex_unlock(&cache->lock);
		spare_threads_claim(cache->spare);
		pthread_mutex_lock(&cache->lock);
	}
	// If this fails, another thread may decode the same layout, which is harmless.
	(void)VECTOR_PUSH(&cache->keys_in_progress, key);
	return NULL;
}

// Evicts the least recently used layout. If `key` is not NULL, only layouts with that key qualify.
static void evict(struct raw_cache *cache, const uint64_t *key)
{
	struct raw_layout **oldest = NULL;

	FOR_EACH(layout, &cache->layouts)
		if ((!key || (*layout)->key == *key) &&
		    (!oldest || (*layout)->last_use < (*oldest)->last_use))
			oldest = layout;
	if (!oldest)
		return;
	cache->memory -= raw_layout_memory(*oldest);
	drop_reference(*oldest);
	size_t after = --cache->layouts.len - (size_t)(oldest - cache->layouts.items);
	memmove((void *)oldest, (void *)(oldest + 1), after * sizeof(*oldest));
}

static void insert(struct raw_cache *cache, struct raw_layout *layout, uint64_t key)
{
	size_t look_alikes = 0;

	FOR_EACH(other, &cache->layouts)
		look_alikes += (*other)->key == key;
	if (look_alikes >= MAX_LOOK_ALIKES)
		evict(cache, &key);
	while (cache->layouts.len >= MAX_LAYOUTS ||
	       (cache->layouts.len >= MIN_LAYOUTS && cache->memory > MAX_MEMORY))
		evict(cache, NULL);
	layout->key = key;
	layout->serial = layout->last_use = ++cache->clock;
	if (VECTOR_PUSH(&cache->layouts, layout)) {
		layout->references++;
		cache->memory += raw_layout_memory(layout);
	}
}

static struct pgokit_error *decode(struct raw_cache *cache, struct input *file,
                                   const struct raw_header *header, uint64_t key,
                                   struct raw_layout **out)
{
	const struct raw_decoding how = { .names = cache->names,
		                          .chunks = &cache->chunks,
		                          .spare = cache->spare,
		                          .correlator = cache->correlator };
	struct pgokit_error *err = raw_layout_decode(file, header, &how, out);

	pthread_mutex_lock(&cache->lock);
	uint64_t *in_progress = find_in_progress(cache, key);
	if (in_progress)
		*in_progress = cache->keys_in_progress.items[--cache->keys_in_progress.len];
	if (!err)
		insert(cache, *out, key);
	pthread_cond_broadcast(&cache->decoded);
	pthread_mutex_unlock(&cache->lock);
	return err;
}

struct pgokit_error *raw_cache_acquire(struct raw_cache *cache, struct input *file,
                                       const struct raw_header *header, struct raw_layout **out,
                                       struct raw_placement *placement)
{
	struct pgokit_error *err;
	uint64_t key, tried = 0;

	if ((err = layout_key(file, header, &key)))
		return err;
	while (!err) {
		pthread_mutex_lock(&cache->lock);
		struct raw_layout *layout = next_candidate(cache, key, tried);
		pthread_mutex_unlock(&cache->lock);
		if (!layout) {
			*placement = (struct raw_placement){ .is_uniform = true };
			return decode(cache, file, header, key, out);
		}
		bool matches;
		err = (cache->trusts_build_ids ? raw_layout_compare_build_id : raw_layout_compare)(
			layout, file, header, &matches, placement);
		if (!err && matches) {
			*out = layout;
			break;
		}
		tried = layout->serial;
		raw_cache_release(cache, layout);
	}
	return err;
}

void raw_cache_release(struct raw_cache *cache, struct raw_layout *layout)
{
	pthread_mutex_lock(&cache->lock);
	drop_reference(layout);
	pthread_mutex_unlock(&cache->lock);
}

void raw_cache_free(struct raw_cache *cache)
{
	FOR_EACH(layout, &cache->layouts)
		drop_reference(*layout);
	free((void *)cache->layouts.items);
	free(cache->keys_in_progress.items);
	name_cache_free(&cache->chunks);
	*cache = (struct raw_cache)RAW_CACHE_INIT(cache->names);
}
