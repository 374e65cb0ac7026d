#include "coverage/load/naming.h"

enum {
	PREFETCH_DISTANCE = 8
};

// A static function's name starts with its unit's file. That goes if it is the function's own path.
static struct function_name without_own_path(const struct name *name, struct str path)
{
	struct str text = name_str(name);

	if (!path.len || text.len <= path.len || text.data[0] != path.data[0] ||
	    memcmp(text.data, path.data, path.len) != 0 ||
	    (text.data[path.len] != ':' && text.data[path.len] != ';'))
		return (struct function_name){ text, name->hash };
	text = str_skip(text, path.len + 1);
	return (struct function_name){ text, name_hash(text) };
}

// Names the candidates from `*next` on, and stops at one whose name is not in the pool.
static void name_from(const struct gathering *gathering, size_t *next, struct function_name *out)
{
	const struct candidate *candidates = gathering->candidates.items;
	const struct name_pool *pool = gathering->names.pool;

	for (size_t i = *next; i < gathering->candidates.len; *next = ++i) {
		if (i + 2 * PREFETCH_DISTANCE < gathering->candidates.len) {
			index_table_prefetch(&pool->by_hash,
			                     candidates[i + 2 * PREFETCH_DISTANCE].name_hash);
			name_pool_prefetch_name(pool, candidates[i + PREFETCH_DISTANCE].name_hash);
		}
		const struct name *name = name_pool_find_hash(pool, candidates[i].name_hash);
		if (!name || !name->len)
			return;
		out[i] = without_own_path(name, candidates[i].shape->first_path);
	}
}

struct pgokit_error *name_candidates(struct gathering *gathering, struct function_name **out)
{
	struct pgokit_error *err;
	size_t named = 0;

	if (!(*out = mem_array(gathering->candidates.len, sizeof(**out))))
		return error_no_memory();
	// The pool has all names already if it comes from raw profiles of all the programs.
	name_from(gathering, &named, *out);
	if (named < gathering->candidates.len &&
	    (err = read_program_names(&gathering->names, &gathering->unnamed_programs,
	                              gathering->threads)))
		return err;
	name_from(gathering, &named, *out);
	if (named == gathering->candidates.len)
		return NULL;
	const struct candidate *nameless = &gathering->candidates.items[named];
	return error_new(
		ERROR_INVALID,
		"%s: __llvm_prf_names lacks the function whose name has the hash 0x%016llx",
		nameless->origin->object, (unsigned long long)nameless->name_hash);
}
