#include "instr/raw/sparse_copy.h"

#include "base/numbers.h"
#include "base/search.h"
#include "instr/kernels.h"

enum {
	BLOCK = KERNEL_BLOCK_SIZE,
	CHUNK_SIZE = 96 * 1024, // stays in the processor's cache
	PREFETCH_DISTANCE = 8,
};

// Every processor that we build for has registers of this width.
typedef uint64_t word_pair __attribute__((vector_size(16)));

// Copies one block, and returns the OR of its word pairs for `word_bits`. Computing that here is
// almost free, because the words are already in registers.
static word_pair copy_block(char *to, const char *from)
{
	word_pair bits = { 0 }, words;

	for (size_t i = 0; i < BLOCK; i += sizeof(words)) {
		memcpy(&words, from + i, sizeof(words));
		memcpy(to + i, &words, sizeof(words));
		bits |= words;
	}
	return bits;
}

struct pgokit_error *sparse_copy_read(struct sparse_copy *copy, struct input *file, uint64_t offset,
                                      size_t size)
{
	const struct kernels *kernels = best_kernels();
	struct pgokit_error *err;
	word_pair bits = { 0 };
	struct str chunk;

	copy->size = size;
	copy->live.len = copy->blocks.len = 0;
	if (!VECTOR_RESERVE(&copy->live, size / BLOCK + 1))
		return error_no_memory();
	for (size_t done = 0; done < size; done += chunk.len) {
		if ((err = input_view(file, offset + done, (size_t)min_u64(CHUNK_SIZE, size - done),
		                      &chunk)))
			return err;
		uint32_t *found = copy->live.items + copy->live.len;
		size_t whole = chunk.len / BLOCK,
		       count = kernels->find_live(chunk.data, whole, found);
		char *packed = buffer_extend(&copy->blocks, count * BLOCK);
		if (!packed && count)
			return error_no_memory();
		for (size_t i = 0; i < count; i++) {
			bits |= copy_block(packed + i * BLOCK,
			                   chunk.data + (size_t)found[i] * BLOCK);
			found[i] += (uint32_t)(done / BLOCK);
		}
		if (chunk.len % BLOCK) {
			buffer_str(&copy->blocks, str_skip(chunk, whole * BLOCK));
			for (size_t at = whole * BLOCK; at + 8 <= chunk.len; at += 8)
				bits[0] |= load_u64(chunk.data + at, HOST_IS_BIG_ENDIAN);
			found[count++] = (uint32_t)(done / BLOCK + whole);
		}
		copy->live.len += count;
	}
	copy->word_bits = bits[0] | bits[1];
	return buffer_error(&copy->blocks);
}

char *sparse_copy_expand(const struct sparse_copy *copy)
{
	char *bytes = mem_array(copy->size, 1);

	for (size_t i = 0; bytes && i < copy->live.len; i++)
		memcpy(bytes + (size_t)copy->live.items[i] * BLOCK, copy->blocks.data + i * BLOCK,
		       (size_t)min_u64(BLOCK, copy->blocks.len - i * BLOCK));
	return bytes;
}

// The index of the first live block that is not before `block`.
static size_t find_block(const struct sparse_copy *copy, size_t block, size_t hint)
{
	const uint32_t *live = copy->live.items;
	size_t len = copy->live.len;

	if ((!hint || live[hint - 1] < block) && (hint == len || live[hint] >= block))
		return hint;
	return LOWER_BOUND(live, len, *item < block);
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
		kernels->add(totals + (start - from) / 8,
		             copy->blocks.data + i * BLOCK + start % BLOCK, (stop - start) / 8);
		if (stop % BLOCK) // The next range may start in this block.
			break;
	}
	*hint = i;
}

void sparse_copy_free(struct sparse_copy *copy)
{
	buffer_free(&copy->blocks);
	free(copy->live.items);
	*copy = (struct sparse_copy){ 0 };
}
