#include "format/names/name_blob.h"

#include "format/deflate.h"

enum {
	// The text of a batch stays in the processor's cache from inflating to interning.
	BATCH_SIZE = 128 << 10,
	// A larger chunk, as link-time optimisation makes, is inflated one batch at a time.
	MAX_WHOLE_CHUNK = 1 << 20,
};

struct chunk {
	struct str bytes; // the whole chunk, including its two sizes
	uint64_t plain_size, packed_size;
	struct cursor body;
	const struct cached_names *known;
	size_t name_count; // unless it is known
};

// Some whole chunks, or else some of the names of a large one.
struct batch {
	VECTOR(struct chunk) chunks;
	struct str piece;
	struct buffer inflated;
	VECTOR(struct str) texts;
	VECTOR(uint64_t) hashes;
};

struct reader {
	struct cursor *in;
	struct name_pool *pool;
	struct name_cache *cache;
	struct name_list *out;

	// What is left of a large chunk: its plain text, or its stream and the start of a name.
	struct str rest;
	struct deflate_stream stream;
	struct buffer unfinished;
};

static void reader_free(struct reader *reader)
{
	deflate_stream_free(&reader->stream);
	buffer_free(&reader->unfinished);
}

static void batch_free(void *address)
{
	struct batch *batch = address;

	free(batch->chunks.items);
	buffer_free(&batch->inflated);
	free(batch->texts.items);
	free(batch->hashes.items);
}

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
static struct pgokit_error *check_growth(const struct cursor *blob, uint64_t *total)
{
	struct pgokit_error *err;
	struct chunk chunk;

	for (struct cursor in = *blob; has_chunk(&in);) {
		if ((err = take_chunk(&in, &chunk)))
			return err;
		*total = saturating_add(*total, chunk.plain_size);
	}
	return deflate_check_growth(blob, cursor_left(blob), *total);
}

static struct str plain_text(const struct chunk *chunk)
{
	return (struct str){ (const char *)chunk->body.next, cursor_left(&chunk->body) };
}

static struct str take_plain_piece(struct str *rest)
{
	size_t least = (size_t)min_u64(BATCH_SIZE, rest->len);
	struct str piece = { rest->data, least }, name_end;

	str_split(str_skip(*rest, least), NAME_SEPARATOR, &name_end, rest);
	piece.len += name_end.len;
	return piece;
}

static struct pgokit_error *inflate_piece(struct reader *reader, struct batch *batch)
{
	struct buffer *text = &batch->inflated;
	struct pgokit_error *err;
	const char *cut = NULL;

	buffer_str(text, buffer_contents(&reader->unfinished));
	while (!cut && reader->stream.plain_left) {
		size_t old = text->len;
		if ((err = deflate_stream_read(&reader->stream, BATCH_SIZE, text)))
			return err;
		cut = memrchr(text->data + old, NAME_SEPARATOR, text->len - old);
	}
	batch->piece = buffer_contents(text);
	if (reader->stream.plain_left)
		batch->piece.len = (size_t)(cut - text->data);
	reader->unfinished.len = 0;
	buffer_str(&reader->unfinished, str_skip(buffer_contents(text), batch->piece.len));
	return text->failed ? error_no_memory() : buffer_error(&reader->unfinished);
}

static struct pgokit_error *claim_chunks(struct reader *reader, struct batch *batch)
{
	struct pgokit_error *err;
	size_t size = 0;

	while (size < BATCH_SIZE && has_chunk(reader->in)) {
		struct cursor after = *reader->in;
		struct chunk chunk = { 0 };
		if ((err = take_chunk(&after, &chunk)))
			return err;
		bool is_large = chunk.plain_size > MAX_WHOLE_CHUNK;
		if (is_large && batch->chunks.len)
			break;
		*reader->in = after;
		if (is_large && chunk.packed_size)
			return deflate_stream_open(&reader->stream, &chunk.body, chunk.packed_size,
			                           chunk.plain_size);
		if (is_large) {
			reader->rest = plain_text(&chunk);
			break;
		}
		if (!VECTOR_PUSH(&batch->chunks, chunk))
			return error_no_memory();
		size += (size_t)chunk.plain_size + sizeof(chunk);
	}
	// Names point into the buffer, so it must not move while chunks are inflated.
	return buffer_reserve(&batch->inflated, size) ? NULL : error_no_memory();
}

static struct pgokit_error *claim(void *context, void *address, bool *is_found)
{
	struct reader *reader = context;
	struct batch *batch = address;
	struct pgokit_error *err = NULL;

	batch->chunks.len = batch->piece.len = batch->inflated.len = batch->texts.len = 0;
	if (!reader->rest.len && !reader->stream.plain_left && (err = claim_chunks(reader, batch)))
		return err;
	*is_found = batch->chunks.len || reader->rest.len || reader->stream.plain_left;
	if (reader->rest.len)
		batch->piece = take_plain_piece(&reader->rest);
	return reader->stream.plain_left ? inflate_piece(reader, batch) : NULL;
}

static bool split_names(struct str text, struct batch *batch)
{
	while (text.len) {
		struct str part;
		str_split(text, NAME_SEPARATOR, &part, &text);
		if (part.len && !VECTOR_PUSH(&batch->texts, part))
			return false;
	}
	return true;
}

static struct pgokit_error *hash_names(void *context, void *address)
{
	const struct reader *reader = context;
	struct batch *batch = address;
	struct pgokit_error *err;

	FOR_EACH(chunk, &batch->chunks) {
		if (reader->cache && (chunk->known = name_cache_find(reader->cache, chunk->bytes)))
			continue;
		size_t old = batch->inflated.len, first = batch->texts.len;
		if (chunk->packed_size && (err = deflate_read(&chunk->body, chunk->packed_size,
		                                              chunk->plain_size, &batch->inflated)))
			return err;
		if (!split_names(chunk->packed_size
		                         ? str_skip(buffer_contents(&batch->inflated), old)
		                         : plain_text(chunk),
		                 batch))
			return error_no_memory();
		chunk->name_count = batch->texts.len - first;
	}
	if (!split_names(batch->piece, batch) || !VECTOR_RESERVE(&batch->hashes, batch->texts.len))
		return error_no_memory();
	name_hash_many(batch->texts.items, batch->texts.len, batch->hashes.items);
	return NULL;
}

static bool append_new(const struct reader *reader, const struct batch *batch, size_t first,
                       size_t count)
{
	struct name_list *out = reader->out;

	if (!count)
		return true;
	if (!VECTOR_RESERVE(out, out->len + count))
		return false;
	name_pool_lock(reader->pool);
	bool ok = name_pool_add_many(reader->pool, batch->texts.items + first,
	                             batch->hashes.items + first, count, out->items + out->len);
	name_pool_unlock(reader->pool);
	out->len += ok ? count : 0;
	return ok;
}

static bool append_known(const struct cached_names *known, struct name_list *out)
{
	if (!VECTOR_RESERVE(out, out->len + known->len))
		return false;
	memcpy((void *)(out->items + out->len), (const void *)known->items,
	       known->len * sizeof(*known->items));
	out->len += known->len;
	return true;
}

static struct pgokit_error *append_names(void *context, void *address)
{
	const struct reader *reader = context;
	const struct batch *batch = address;
	struct name_list *out = reader->out;
	size_t done = 0;

	FOR_EACH(chunk, &batch->chunks) {
		size_t count = chunk->name_count;
		if (chunk->known ? !append_known(chunk->known, out)
		                 : !append_new(reader, batch, done, count))
			return error_no_memory();
		if (reader->cache && count)
			name_cache_remember(reader->cache,
			                    (struct cached_names){ chunk->bytes,
			                                           out->items + out->len - count,
			                                           count });
		done += count;
	}
	return append_new(reader, batch, done, batch->texts.len - done) ? NULL : error_no_memory();
}

struct pgokit_error *name_blob_read_cached(struct cursor *in, struct name_pool *pool,
                                           struct name_cache *cache, struct spare_threads *spare,
                                           struct name_list *out)
{
	static const struct pool_stages stages = { claim, hash_names, append_names,
		                                   sizeof(struct batch), batch_free };
	AUTO(reader_free) struct reader reader = { .in = in, .pool = pool, .out = out };
	struct pgokit_error *err;
	uint64_t plain_size = 0;

	if (!cursor_left(in))
		return NULL;
	if ((err = check_growth(in, &plain_size)))
		return err;
	if (cache && name_cache_admits(cache, cursor_left(in)))
		reader.cache = cache;
	AUTO(thread_loan_return) struct thread_loan loan = thread_loan_take(spare, plain_size);
	return pool_run_in_order(loan.threads, &stages, &reader);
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
