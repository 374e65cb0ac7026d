#include "format/names/name_blob.h"

#include "format/deflate.h"

// The cache stops growing at this size, so that memory use does not rise with the number of files.
enum {
	MAX_CACHE_SIZE = 64 << 20
};

struct cached_chunk {
	struct str bytes;
	const struct name **items;
	size_t len;
};

static const struct cached_chunk *find_chunk(const struct name_chunk_cache *cache,
                                             struct name_pool *pool, struct str bytes, uint64_t key)
{
	struct table_search search = table_search(key);
	const struct cached_chunk *chunk;

	name_pool_lock(pool);
	while ((chunk = table_next(&cache->by_bytes, &search)))
		if (str_equal(chunk->bytes, bytes))
			break;
	name_pool_unlock(pool);
	return chunk;
}

// Failing to remember a chunk only costs time.
static void remember_chunk(struct name_chunk_cache *cache, struct name_pool *pool,
                           struct cached_chunk chunk, uint64_t key)
{
	name_pool_lock(pool);
	if (cache->size < MAX_CACHE_SIZE) {
		struct arena *arena = &cache->arena;
		cache->size += chunk.bytes.len + chunk.len * sizeof(*chunk.items);
		chunk.bytes.data = arena_copy(arena, chunk.bytes.data, chunk.bytes.len, 1);
		chunk.items = (const struct name **)arena_copy(arena, (const void *)chunk.items,
		                                               chunk.len, sizeof(*chunk.items));
		const struct cached_chunk *copy = arena_copy(arena, &chunk, 1, sizeof(chunk));
		if (copy && chunk.bytes.data && chunk.items)
			table_add(&cache->by_bytes, key, copy);
	}
	name_pool_unlock(pool);
}

static struct pgokit_error *split_names(struct str text, struct name_pool *pool,
                                        struct name_list *out)
{
	struct hashed {
		struct str text;
		uint64_t hash;
	};
	AUTO_VECTOR(struct hashed) parts = { 0 };
	bool ok = true;

	// Hashing is the slow part, so it is done before taking the lock.
	while (text.len) {
		struct str part;
		str_split(text, NAME_SEPARATOR, &part, &text);
		if (part.len && !VECTOR_PUSH(&parts, (struct hashed){ part, name_hash(part) }))
			return error_no_memory();
	}
	name_pool_lock(pool);
	FOR_EACH(part, &parts) {
		const struct name *name = name_pool_add(pool, part->text, part->hash);
		ok = ok && name && VECTOR_PUSH(out, name);
	}
	name_pool_unlock(pool);
	return ok ? NULL : error_no_memory();
}

struct chunk {
	struct str bytes; // the whole chunk, including its two sizes
	uint64_t plain_size, packed_size;
	struct cursor body;
};

// Skips the zeros that linkers put between chunks as padding, and returns whether a chunk follows.
static bool has_chunk(struct cursor *in)
{
	while (cursor_left(in) && *in->next == 0)
		in->next++;
	return cursor_left(in) > 0;
}

static struct pgokit_error *take_chunk(struct cursor *in, struct chunk *out)
{
	const uint8_t *start = in->next;
	struct pgokit_error *err;

	if ((err = cursor_leb(in, &out->plain_size)) || (err = cursor_leb(in, &out->packed_size)))
		return err;
	err = cursor_slice(in, out->packed_size ? out->packed_size : out->plain_size, &out->body);
	out->bytes = (struct str){ (const char *)start, (size_t)(in->next - start) };
	return err;
}

// Checks the total size of all chunks, since many small ones can add up to a decompression bomb.
static struct pgokit_error *check_growth(const struct cursor *blob)
{
	struct pgokit_error *err;
	struct chunk chunk;
	uint64_t total = 0;

	for (struct cursor in = *blob; has_chunk(&in);) {
		if ((err = take_chunk(&in, &chunk)))
			return err;
		total = saturating_add(total, chunk.plain_size);
	}
	return deflate_check_growth(blob, cursor_left(blob), total);
}

static struct pgokit_error *read_chunk(struct cursor *in, struct name_pool *pool,
                                       struct name_chunk_cache *cache, struct name_list *out)
{
	struct chunk chunk;
	struct pgokit_error *err = take_chunk(in, &chunk);

	if (err)
		return err;
	struct str bytes = chunk.bytes;
	uint64_t key = cache ? str_hash(bytes) : 0;
	const struct cached_chunk *known = cache ? find_chunk(cache, pool, bytes, key) : NULL;
	if (known) {
		if (!VECTOR_RESERVE(out, out->len + known->len))
			return error_no_memory();
		FOR_EACH(name, known)
			out->items[out->len++] = *name;
		return NULL;
	}

	AUTO(buffer_free) struct buffer inflated = { 0 };
	struct str text = { (const char *)chunk.body.next, cursor_left(&chunk.body) };
	size_t first = out->len;
	if (chunk.packed_size) {
		if ((err = deflate_read(&chunk.body, chunk.packed_size, chunk.plain_size,
		                        &inflated)))
			return err;
		text = buffer_contents(&inflated);
	}
	if ((err = split_names(text, pool, out)))
		return err;
	if (cache && out->len > first)
		remember_chunk(cache, pool,
		               (struct cached_chunk){ bytes, out->items + first, out->len - first },
		               key);
	return NULL;
}

struct pgokit_error *name_blob_read(struct cursor *in, struct name_pool *pool,
                                    struct name_chunk_cache *cache, struct name_list *out)
{
	struct pgokit_error *err = check_growth(in);

	while (!err && has_chunk(in))
		err = read_chunk(in, pool, cache, out);
	return err;
}

void name_blob_write(struct buffer *out, const struct name_list *names, bool compress)
{
	AUTO(buffer_free) struct buffer joined = { 0 };

	if (!names->len)
		return;
	FOR_EACH(name, names) {
		if (name != names->items)
			buffer_char(&joined, NAME_SEPARATOR);
		buffer_str(&joined, name_str(*name));
	}
	out->failed |= joined.failed;
	if (compress) {
		deflate_write(out, buffer_contents(&joined));
		return;
	}
	buffer_leb(out, joined.len);
	buffer_leb(out, 0);
	buffer_str(out, buffer_contents(&joined));
}

void name_chunk_cache_free(struct name_chunk_cache *cache)
{
	arena_free(&cache->arena);
	table_free(&cache->by_bytes);
}
