// LLVM's encoding of a list of names, as in the __llvm_prf_names section. It is a series of chunks.
// Each chunk has its uncompressed and compressed sizes as ULEB128, and then its names, separated by
// the byte 1. A compressed size of 0 means that the chunk is not compressed.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "format/names/names.h"

#define NAME_SEPARATOR '\1'

// A cache of decoded chunks. The compiler emits one chunk for each object file, so programs that
// share code have identical chunks, and the cache lets those be inflated and hashed only once. It
// is guarded by the lock of the name pool that it is used with.
struct name_chunk_cache {
	struct arena arena;
	struct table by_bytes;
	size_t size;
};

// Reads all of `in`, and appends the names to `out`. If the last chunk is truncated, it appends
// nothing; other failures may leave some names in `out`. `cache` may be NULL.
struct pgokit_error *name_blob_read(struct cursor *in, struct name_pool *pool,
                                    struct name_chunk_cache *cache, struct name_list *out);

// Writes the names as one chunk, or writes nothing if there are none. No name may contain
// NAME_SEPARATOR.
void name_blob_write(struct buffer *out, const struct name_list *names, bool compress);

void name_chunk_cache_free(struct name_chunk_cache *cache);
