// LLVM's packed list of names: chunks, each plain or deflated, of names split by byte 1.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "format/names/names.h"

#define NAME_SEPARATOR '\1'

// Chunks decoded so far. There is one chunk for each object file, so programs that share code
// share chunks, and those are inflated and hashed once. It uses the lock of its pool.
struct name_chunk_cache {
	struct arena arena;
	struct table by_bytes;
	size_t size;
};

// Reads all of `in`, appending to `out`. After a failure `out` has the chunks that were whole.
// `cache` may be NULL.
struct pgokit_error *name_blob_read(struct cursor *in, struct name_pool *pool,
                                    struct name_chunk_cache *cache, struct name_list *out);

// Writes one chunk, or nothing for no names. None may hold the separator.
void name_blob_write(struct buffer *out, const struct name_list *names, bool compress);

void name_chunk_cache_free(struct name_chunk_cache *cache);
