#include "format/names/names.h"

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

const struct name *name_pool_find(const struct name_pool *pool, struct str text, uint64_t hash)
{
	struct table_search search = table_search(hash);
	const struct name *name;

	while ((name = table_next(&pool->by_hash, &search)))
		if (str_equal(name_str(name), text))
			break;
	return name;
}

const struct name *name_pool_find_hash(const struct name_pool *pool, uint64_t hash)
{
	return table_get(&pool->by_hash, hash);
}

const struct name *name_pool_add(struct name_pool *pool, struct str text, uint64_t hash)
{
	const struct name *known = name_pool_find(pool, text, hash);

	if (known || text.len >= UINT32_MAX)
		return known;
	struct name *name =
		arena_array(&pool->arena, offsetof(struct name, text) + text.len + 1, 1);
	if (!name)
		return NULL;
	name->hash = hash;
	name->len = (uint32_t)text.len;
	memcpy(name->text, text.data, text.len);
	name->text[text.len] = '\0';
	return table_add(&pool->by_hash, hash, name) ? name : NULL;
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
	table_free(&pool->by_hash);
}
