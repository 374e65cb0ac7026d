#include "format/names/names.h"

struct name *name_new(struct arena *arena, struct str text, uint64_t hash)
{
	if (text.len >= UINT32_MAX)
		return NULL;
	struct name *name = arena_array(arena, offsetof(struct name, text) + text.len + 1, 1);
	if (!name)
		return NULL;
	name->hash = hash;
	name->len = (uint32_t)text.len;
	memcpy(name->text, text.data, text.len);
	name->text[text.len] = '\0';
	return name;
}

static int compare_name_items(const void *a, const void *b)
{
	return name_compare(*(const struct name *const *)a, *(const struct name *const *)b);
}

void name_list_sort_unique(struct name_list *list)
{
	size_t kept = 0;

	mem_sort((void *)list->items, list->len, sizeof(*list->items), compare_name_items);
	FOR_EACH(name, list)
		if (!kept || name_compare(list->items[kept - 1], *name) != 0)
			list->items[kept++] = *name;
	list->len = kept;
}

void name_pool_lock(struct name_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
}

void name_pool_unlock(struct name_pool *pool)
{
	pthread_mutex_unlock(&pool->lock);
}

static const struct name *find(const struct name_pool *pool, struct index_search *search,
                               struct str text, uint64_t hash)
{
	for (size_t index; index_table_next(&pool->by_hash, search, &index);) {
		const struct name *name = pool->all.items[index];
		if (name->hash == hash && str_equal(name_str(name), text))
			return name;
	}
	return NULL;
}

const struct name *name_pool_find(const struct name_pool *pool, struct str text, uint64_t hash)
{
	struct index_search search = index_table_search(&pool->by_hash, hash);

	return find(pool, &search, text, hash);
}

const struct name *name_pool_find_hash(const struct name_pool *pool, uint64_t hash)
{
	struct index_search search = index_table_search(&pool->by_hash, hash);

	for (size_t index; index_table_next(&pool->by_hash, &search, &index);)
		if (pool->all.items[index]->hash == hash)
			return pool->all.items[index];
	return NULL;
}

static uint64_t hash_at(const void *list, size_t index)
{
	return ((const struct name_list *)list)->items[index]->hash;
}

bool name_pool_reserve(struct name_pool *pool, size_t total)
{
	return VECTOR_RESERVE(&pool->all, total) &&
	       (index_table_has_room(&pool->by_hash, total) ||
	        index_table_reserve(&pool->by_hash, total, &pool->all, pool->all.len, hash_at));
}

const struct name *name_pool_add(struct name_pool *pool, struct str text, uint64_t hash)
{
	if (!name_pool_reserve(pool, pool->all.len + 1))
		return NULL;
	struct index_search search = index_table_search(&pool->by_hash, hash);
	const struct name *known = find(pool, &search, text, hash);
	if (known)
		return known;
	const struct name *name = name_new(&pool->arena, text, hash);
	if (!name)
		return NULL;
	index_table_put(&pool->by_hash, search, pool->all.len);
	return pool->all.items[pool->all.len++] = name;
}

bool name_pool_add_many(struct name_pool *pool, const struct str *texts, const uint64_t *hashes,
                        size_t len, const struct name **out)
{
	enum {
		PREFETCH_DISTANCE = 8
	};

	for (size_t i = 0; i < len; i++) {
		if (i + PREFETCH_DISTANCE < len)
			index_table_prefetch(&pool->by_hash, hashes[i + PREFETCH_DISTANCE]);
		if (!(out[i] = name_pool_add(pool, texts[i], hashes[i])))
			return false;
	}
	return true;
}

const struct name *name_pool_intern(struct name_pool *pool, struct str text)
{
	uint64_t hash = name_hash(text);

	name_pool_lock(pool);
	const struct name *name = name_pool_add(pool, text, hash);
	name_pool_unlock(pool);
	return name;
}

void name_pool_free(struct name_pool *pool)
{
	arena_free(&pool->arena);
	free((void *)pool->all.items);
	pool->all = (struct name_list){ 0 };
	index_table_free(&pool->by_hash);
}
