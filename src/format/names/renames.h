// A remapping file: lines of "old_symbol new_symbol".
#pragma once

#include "base/error.h"
#include "format/names/names.h"

struct renames {
	struct name_pool names;
	struct table by_old_hash;
};

#define RENAMES_INIT { .names = NAME_POOL_INIT }

struct pgokit_error *renames_read(const char *path, struct renames *out);

// The new name, which belongs to `renames`, or NULL if the symbol keeps its name.
static inline const struct name *renames_find(const struct renames *renames, uint64_t old_hash)
{
	return table_get(&renames->by_old_hash, old_hash);
}

void renames_free(struct renames *renames);
