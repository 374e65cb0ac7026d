// Interning the names of a sample profile, through a cache that saves computing their MD5.
#include <inttypes.h>
#include <stdio.h>

#include "sample/model.h"

bool sample_parse_hash(struct str text, uint64_t *hash)
{
	return text.len && text.data[0] >= '0' && text.data[0] <= '9' &&
	       (text.data[0] != '0' || text.len == 1) && str_to_u64(text, 10, hash);
}

bool sample_name_is_hash(const struct name *name)
{
	uint64_t hash;

	return sample_parse_hash(name_str(name), &hash) && hash == name->hash;
}

// Adds a name to the shared pool, and to this profile's cache under `key`.
static const struct name *remember_name(struct sample_profile *profile, uint64_t key,
                                        struct str text, uint64_t hash)
{
	name_pool_lock(profile->names);
	const struct name *name = name_pool_add(profile->names, text, hash);
	name_pool_unlock(profile->names);
	return name && table_add(&profile->name_cache, key, name) ? name : NULL;
}

static const struct name *find_text(const struct table *cache, uint64_t key, struct str text)
{
	struct table_search search = table_search(key);
	const struct name *name = NULL;

	while (cache && (name = table_next(cache, &search)) && !str_equal(name_str(name), text))
		continue;
	return name;
}

static const struct name *find_hash(const struct table *cache, uint64_t key, uint64_t hash)
{
	struct table_search search = table_search(key);
	const struct name *name = NULL;

	while (cache && (name = table_next(cache, &search)) && name->hash != hash)
		continue;
	return name;
}

static const struct name *find_cached(const struct sample_profile *profile, uint64_t key,
                                      struct str text)
{
	const struct name *name = find_text(profile->shared_name_cache, key, text);

	return name ? name : find_text(&profile->name_cache, key, text);
}

const struct name *sample_name(struct sample_profile *profile, struct str text)
{
	uint64_t key = str_hash(text), hash;
	const struct name *name = find_cached(profile, key, text);

	if (name)
		return name;
	if (!sample_parse_hash(text, &hash))
		hash = name_hash(text);
	return remember_name(profile, key, text, hash);
}

// Does nothing if the cache has the name already.
static bool include_name(struct table *cache, uint64_t key, const struct name *name)
{
	struct table_search search = table_search(key);
	const struct name *known;

	while ((known = table_next(cache, &search)))
		if (known == name)
			return true;
	return table_add(cache, key, name);
}

bool sample_intern_names(struct sample_profile *profile, const struct sample_wanted_name *wanted,
                         size_t len)
{
	const struct sample_wanted_name *missing[SAMPLE_MAX_WANTED_NAMES];
	const struct name *names[SAMPLE_MAX_WANTED_NAMES];
	struct str texts[SAMPLE_MAX_WANTED_NAMES];
	uint64_t hashes[SAMPLE_MAX_WANTED_NAMES];
	size_t count = 0;

	for (const struct sample_wanted_name *item = wanted; item < wanted + len; item++) {
		if (!(*item->out = find_cached(profile, item->key, item->text))) {
			missing[count] = item;
			texts[count++] = item->text;
		}
	}
	if (!count)
		return true;
	name_hash_many(texts, count, hashes);
	for (size_t i = 0; i < count; i++) {
		uint64_t stated;
		if (sample_parse_hash(texts[i], &stated))
			hashes[i] = stated;
	}
	name_pool_lock(profile->names);
	bool done = true;
	for (size_t i = 0; done && i < count; i++)
		done = (names[i] = name_pool_add(profile->names, texts[i], hashes[i]));
	name_pool_unlock(profile->names);
	for (size_t i = 0; done && i < count; i++) {
		*missing[i]->out = names[i];
		done = include_name(&profile->name_cache, missing[i]->key, names[i]);
	}
	return done;
}

const struct name *sample_name_from_hash(struct sample_profile *profile, uint64_t hash)
{
	const struct name *name;
	char digits[24];

	if ((name = find_hash(profile->shared_name_cache, hash, hash)) ||
	    (name = find_hash(&profile->name_cache, hash, hash)))
		return name;
	(void)snprintf(digits, sizeof(digits), "%" PRIu64, hash);
	return remember_name(profile, hash, str_from(digits), hash);
}

bool sample_move_name_cache(struct sample_profile *profile, struct table *shared)
{
	struct table *own = &profile->name_cache;

	for (size_t i = 0; i < own->capacity; i++)
		if (own->slots[i].value)
			table_prefetch(shared, own->slots[i].key);
	for (size_t i = 0; i < own->capacity; i++) {
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		const struct name *name = (const struct name *)own->slots[i].value;
		if (name && !include_name(shared, own->slots[i].key, name))
			return false;
	}
	table_clear(own);
	return true;
}
