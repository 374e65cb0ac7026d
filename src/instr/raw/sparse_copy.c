#include "instr/raw/sparse_copy.h"

#include "base/numbers.h"
#include "base/search.h"
#include "instr/kernels.h"

enum {
	BLOCK = KERNEL_BLOCK_SIZE,
	CHUNK_SIZE = 96 * 1024, // stays in the processor's cache
};

static bool pack(struct sparse_store *store, const char *bytes, size_t blocks, size_t first,
                 struct sparse_copy *out)
{
	if (!VECTOR_RESERVE(&store->live, store->live.len + blocks) ||
	    !buffer_reserve(&store->blocks, blocks * BLOCK))
		return false;
	store->live.len += best_kernels()->pack_live(
		bytes, blocks, (uint32_t)first,
		(struct live_blocks){ store->blocks.data + store->blocks.len,
	                              store->live.items + store->live.len },
		&out->word_bits);
	store->blocks.len = store->live.len * BLOCK;
	out->end = store->live.len;
	return true;
}

struct pgokit_error *sparse_copy_read(struct sparse_store *store, struct input *file,
                                      uint64_t offset, size_t size, struct sparse_copy *out)
{
	struct pgokit_error *err;
	struct str chunk;

	*out = (struct sparse_copy){ store->live.len, store->live.len, 0 };
	for (size_t done = 0; done < size; done += chunk.len) {
		if ((err = input_view(file, offset + done, (size_t)min_u64(CHUNK_SIZE, size - done),
		                      &chunk)))
			return err;
		size_t whole = chunk.len / BLOCK;
		char last[BLOCK] = { 0 };
		memcpy(last, chunk.data + whole * BLOCK, chunk.len % BLOCK);
		if ((whole && !pack(store, chunk.data, whole, done / BLOCK, out)) ||
		    (chunk.len % BLOCK && !pack(store, last, 1, done / BLOCK + whole, out)))
			return error_no_memory();
	}
	return NULL;
}

void sparse_copy_expand(const struct sparse_store *store, const struct sparse_copy *copy, char *out,
                        size_t size)
{
	for (size_t i = copy->first; i < copy->end; i++) {
		size_t at = (size_t)store->live.items[i] * BLOCK;
		memcpy(out + at, store->blocks.data + i * BLOCK, (size_t)min_u64(BLOCK, size - at));
	}
}

// Returns the first live block that is not before `block`.
static size_t find_block(const struct sparse_store *store, const struct sparse_copy *copy,
                         size_t block, size_t hint)
{
	const uint32_t *live = store->live.items;

	if ((hint == copy->first || live[hint - 1] < block) &&
	    (hint == copy->end || live[hint] >= block))
		return hint;
	return copy->first +
	       LOWER_BOUND(live + copy->first, copy->end - copy->first, *item < block);
}

// Adds the part of a live block that lies in the run.
static void add_part(const struct sparse_store *store, size_t index, const struct sparse_run *run)
{
	size_t start = (size_t)store->live.items[index] * BLOCK;
	size_t end = (size_t)min_u64(run->from + run->len * 8, start + BLOCK);

	for (size_t at = (size_t)max_u64(run->from, start); at < end; at += 8) {
		uint64_t *total = &run->totals[(at - run->from) / 8];
		uint64_t count = load_u64(store->blocks.data + index * BLOCK + (at - start),
		                          HOST_IS_BIG_ENDIAN);
		*total = saturating_add(*total, saturating_multiply(count, run->weight));
	}
}

void sparse_copy_add(const struct sparse_store *store, const struct sparse_copy *copy,
                     struct sparse_run run, size_t *hint)
{
	const uint32_t *live = store->live.items;
	size_t end = run.from + run.len * 8,
	       next = find_block(store, copy, run.from / BLOCK, *hint);
	size_t last =
		find_block(store, copy, end / BLOCK, next); // The run may end inside this one.

	if (next < last && (size_t)live[next] * BLOCK < run.from)
		add_part(store, next++, &run);
	if (next < last && run.weight == 1)
		best_kernels()->add_live(run.totals + ((size_t)live[next] * BLOCK - run.from) / 8,
		                         (struct live_blocks){ store->blocks.data + next * BLOCK,
		                                               store->live.items + next },
		                         last - next);
	for (; next < last && run.weight != 1; next++)
		add_part(store, next, &run);
	if (last < copy->end)
		add_part(store, last, &run);
	*hint = last;
}

void sparse_store_free(struct sparse_store *store)
{
	buffer_free(&store->blocks);
	free(store->live.items);
	*store = (struct sparse_store){ 0 };
}
