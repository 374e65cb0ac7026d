// LLVM's encoding of a list of names, as in the __llvm_prf_names section. It is a series of chunks.
// Each chunk has its uncompressed and compressed sizes as ULEB128, and then its names, separated by
// the byte 1. A compressed size of 0 means that the chunk is not compressed.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/threads/spare_threads.h"
#include "format/names/name_cache.h"

#define NAME_SEPARATOR '\1'

// Reads all of `in`, and appends the names to `out`. If the last chunk is truncated, it appends
// nothing; other failures may leave some names in `out`. `cache` and `spare` may be NULL.
struct pgokit_error *name_blob_read_cached(struct cursor *in, struct name_pool *pool,
                                           struct name_cache *cache, struct spare_threads *spare,
                                           struct name_list *out);

static inline struct pgokit_error *name_blob_read(struct cursor *in, struct name_pool *pool,
                                                  struct name_list *out)
{
	return name_blob_read_cached(in, pool, NULL, NULL, out);
}

// Writes the names as one chunk, or writes nothing if there are none. No name may contain
// NAME_SEPARATOR.
void name_blob_write(struct buffer *out, const struct name_list *names, bool compress);
