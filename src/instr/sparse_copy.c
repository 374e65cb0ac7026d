#include "instr/sparse_copy.h"

#include "base/numbers.h"
#include "instr/kernels.h"

enum {
	BLOCK = KERNEL_BLOCK_SIZE,
	CHUNK_SIZE = 96 * 1024, // stays in the processor's cache
	PREFETCH_DISTANCE = 8,
};

static bool clear(struct sparse_copy *copy, size_t size)
{
	size_t blocks = size / BLOCK + 1;

	FOR_EACH(block, &copy->live)
		memset(copy->bytes + (size_t)*block * BLOCK, 0, BLOCK);
	copy->live.len = 0;
	if (blocks * BLOCK > copy->capacity) {
		// Programs differ a little in size, and growing for each would fault pages in
		// again.
		size_t capacity = (blocks + blocks / 4) * BLOCK;
		free(copy->bytes);
		copy->bytes = aligned_alloc(BLOCK, capacity);
		copy->capacity = copy->bytes ? capacity : 0;
		if (copy->bytes)
			memset(copy->bytes, 0, capacity);
	}
	return copy->bytes && VECTOR_RESERVE(&copy->live, blocks);
}

struct pgokit_error *sparse_copy_read(struct sparse_copy *copy, struct input *file, uint64_t offset,
                                      size_t size)
{
	const struct kernels *kernels = best_kernels();
	struct pgokit_error *err;
	struct str chunk;

	if (!clear(copy, size))
		return error_no_memory();
	for (size_t done = 0; done < size; done += chunk.len) {
		if ((err = input_view(file, offset + done, (size_t)min_u64(CHUNK_SIZE, size - done),
		                      &chunk)))
			return err;
		uint32_t *found = copy->live.items + copy->live.len;
		size_t whole = chunk.len / BLOCK,
		       count = kernels->find_live(chunk.data, whole, found);
		for (size_t i = 0; i < count; i++) {
			size_t at = (size_t)found[i] * BLOCK;
			memcpy(copy->bytes + done + at, chunk.data + at, BLOCK);
			found[i] += (uint32_t)(done / BLOCK);
		}
		if (chunk.len % BLOCK) {
			memcpy(copy->bytes + done + whole * BLOCK, chunk.data + whole * BLOCK,
			       chunk.len % BLOCK);
			found[count++] = (uint32_t)(done / BLOCK + whole);
		}
		copy->live.len += count;
	}
	return NULL;
}

// The index of the first live block that is not before `block`.
static size_t find_block(const struct sparse_copy *copy, size_t block, size_t hint)
{
	const uint32_t *live = copy->live.items;
	size_t low = 0, high = copy->live.len;

	if ((!hint || live[hint - 1] < block) && (hint == high || live[hint] >= block))
		return hint;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (live[middle] < block)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void sparse_copy_add(const struct sparse_copy *copy, size_t from, size_t len, uint64_t *totals,
                     size_t *hint)
{
	const struct kernels *kernels = best_kernels();
	const uint32_t *live = copy->live.items;
	size_t end = from + len * 8, i = find_block(copy, from / BLOCK, *hint);

	for (; i < copy->live.len && (size_t)live[i] * BLOCK < end; i++) {
		size_t start = (size_t)max_u64(from, (size_t)live[i] * BLOCK);
		size_t stop = (size_t)min_u64(end, ((size_t)live[i] + 1) * BLOCK);
		size_t ahead = i + PREFETCH_DISTANCE < copy->live.len
		                       ? (size_t)live[i + PREFETCH_DISTANCE] * BLOCK
		                       : end;
		if (ahead + BLOCK < end) {
			__builtin_prefetch(totals + (ahead - from) / 8);
			__builtin_prefetch(totals + (ahead - from) / 8 + 7);
		}
		kernels->add(totals + (start - from) / 8, copy->bytes + start, (stop - start) / 8);
		if (stop % BLOCK) // The next range may start in this block.
			break;
	}
	*hint = i;
}

void sparse_copy_free(struct sparse_copy *copy)
{
	free(copy->bytes);
	free(copy->live.items);
	*copy = (struct sparse_copy){ 0 };
}
