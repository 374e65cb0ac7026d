// A pool of interned symbol names. Each name is stored once, with the MD5 hash by which LLVM
// identifies it.
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/index_table.h"
#include "base/memory.h"
#include "base/str.h"
#include "format/names/name_hash.h"

// Two names from one pool are equal exactly when their addresses are.
struct name {
	uint64_t hash;
	uint32_t len;
	char text[]; // NUL-terminated
};

struct name_list {
	const struct name **items;
	size_t len, capacity;
};

struct name_pool {
	pthread_mutex_t lock;
	struct arena arena;
	struct name_list all; // in the order of their adding
	struct index_table by_hash;
};

#define NAME_POOL_INIT { .lock = PTHREAD_MUTEX_INITIALIZER }

static inline struct str name_str(const struct name *name)
{
	return (struct str){ name->text, name->len };
}

// Fetches the first cache lines of a name, without waiting to learn its length.
static inline void name_prefetch(const struct name *name, size_t lines)
{
	for (size_t line = 0; line < lines; line++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
		__builtin_prefetch((const void *)((uintptr_t)name + line * 64));
}

static inline int name_compare(const struct name *a, const struct name *b)
{
	return a == b ? 0 : str_compare(name_str(a), name_str(b));
}

// Makes a name that is in no pool. NULL when memory runs out.
struct name *name_new(struct arena *arena, struct str text, uint64_t hash);

// Sorts by text and drops repeats.
void name_list_sort_unique(struct name_list *list);

// Threads that share a pool hold its lock around the calls below.
void name_pool_lock(struct name_pool *pool);
void name_pool_unlock(struct name_pool *pool);

// `hash` must be name_hash(text). NULL when memory runs out.
const struct name *name_pool_add(struct name_pool *pool, struct str text, uint64_t hash);

// Adds each text as name_pool_add() does, but faster. False when memory runs out.
bool name_pool_add_many(struct name_pool *pool, const struct str *texts, const uint64_t *hashes,
                        size_t len, const struct name **out);

// Makes room for this many names in all, which saves growing step by step.
bool name_pool_reserve(struct name_pool *pool, size_t total);

// Finds a name by the hash that a file states for it, which saves computing the MD5. Returns NULL
// if the pool does not have it.
const struct name *name_pool_find(const struct name_pool *pool, struct str text, uint64_t hash);

const struct name *name_pool_find_hash(const struct name_pool *pool, uint64_t hash);

// Fetches the name that name_pool_find_hash() is likely to give.
static inline void name_pool_prefetch_name(const struct name_pool *pool, uint64_t hash)
{
	struct index_search search = index_table_search(&pool->by_hash, hash);
	size_t index;

	if (index_table_next(&pool->by_hash, &search, &index))
		name_prefetch(pool->all.items[index], 1);
}

// Like name_pool_add(), but computes the hash and takes the lock itself.
const struct name *name_pool_intern(struct name_pool *pool, struct str text);

void name_pool_free(struct name_pool *pool);
