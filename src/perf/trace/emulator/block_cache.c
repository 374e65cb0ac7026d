#include "perf/trace/emulator/block_cache.h"

#include <stdlib.h>

enum {
	ARENA_SIZE = 8 << 20,
	MAX_INSTRUCTIONS = 32, // in a block
	MAX_CODE_SIZE = UINT8_MAX,
	MAX_BLOCK_SIZE = sizeof(struct code_block) + MAX_CODE_SIZE + alignof(struct code_block) +
	                 MAX_INSTRUCTIONS * MAX_STEPS_PER_INSTRUCTION * sizeof(struct step),
};

// The code at one address.
struct code {
	struct remote_memory *memory;
	uint64_t address;
	const uint8_t *bytes;
	size_t size; // up to the end of the page
};

struct pgokit_error *block_cache_open(struct block_cache *cache)
{
	return computations_open(&cache->computations);
}

static uint8_t *bytes_of(struct code_block *block)
{
	return (uint8_t *)(block->steps + block->step_count);
}

// Only a block's first instruction can cross into the next page. So that page is read only when the
// thread really runs code in it.
static const uint8_t *next_page(const struct code *code)
{
	return remote_memory_code(code->memory, code->address + code->size);
}

static bool matches(struct code_block *block, const struct code *code)
{
	if (memcmp(bytes_of(block), code->bytes, min_u64(block->size, code->size)) != 0)
		return false;
	if (block->size <= code->size)
		return true;
	const uint8_t *rest = next_page(code);
	return rest && memcmp(bytes_of(block) + code->size, rest, block->size - code->size) == 0;
}

static void append(struct code_block *block, const struct translation *translation)
{
	memcpy(block->steps + block->step_count, translation->steps,
	       translation->step_count * sizeof(struct step));
	block->step_count += translation->step_count;
	block->size += translation->length;
	block->delay += translation->delay;
	block->instruction_count++;
}

// Returns false if there is no valid instruction at the start of the code.
static bool translate(struct block_cache *cache, const struct code *code, struct code_block *block)
{
	uint8_t bytes[MAX_CODE_SIZE + MAX_INSTRUCTION_SIZE];
	size_t size = min_u64(code->size, MAX_CODE_SIZE);
	struct translation translation;
	const uint8_t *rest;

	*block = (struct code_block){ 0 };
	memcpy(bytes, code->bytes, size);
	do {
		step_translate(bytes + block->size, size - block->size, block->size,
		               &cache->computations, &translation);
		if (translation.length)
			append(block, &translation);
	} while (!translation.ends_block && block->instruction_count < MAX_INSTRUCTIONS);
	if (!block->size && size < MAX_INSTRUCTION_SIZE && (rest = next_page(code))) {
		memcpy(bytes + size, rest, MAX_INSTRUCTION_SIZE);
		step_translate(bytes, MAX_INSTRUCTION_SIZE, 0, &cache->computations, &translation);
		append(block, &translation);
	}
	memcpy(bytes_of(block), bytes, block->size);
	return block->size;
}

static struct code_block *add(struct block_cache *cache, const struct code *code, uint64_t key)
{
	if (!cache->arena && !(cache->arena = malloc(ARENA_SIZE)))
		return NULL;
	struct code_block *block = (struct code_block *)(cache->arena + cache->arena_used);
	if (!translate(cache, code, block) || !table_add(&cache->index, key, block))
		return NULL;
	cache->arena_used = (size_t)(bytes_of(block) + block->size - cache->arena);
	cache->arena_used += padding_to_8(cache->arena_used);
	return block;
}

// Returns false if the cache had to be emptied.
static bool make_room(struct block_cache *cache)
{
	if (cache->arena_used + MAX_BLOCK_SIZE <= ARENA_SIZE &&
	    computations_have_room(&cache->computations, MAX_INSTRUCTIONS))
		return true;
	cache->arena_used = 0;
	table_clear(&cache->index);
	computations_clear(&cache->computations);
	return false;
}

static struct code_block *look_up(struct block_cache *cache, const struct code *code,
                                  struct code_block **guess)
{
	uint64_t head = 0, version = code->memory->code_version;
	struct code_block *block;

	if (code->size >= sizeof(head))
		head = load_u64(code->bytes, false);
	else
		head = code->bytes[0];
	struct table_search search = table_search(mix_u64(head) + code->size);
	while ((block = table_next(&cache->index, &search)))
		if ((block->address == code->address && block->code_version == version) ||
		    matches(block, code))
			return *guess = block;
	// The guess is part of a block, so it does not outlive the cache's contents.
	if (!make_room(cache))
		return add(cache, code, search.key);
	return *guess = add(cache, code, search.key);
}

struct code_block *block_cache_search(struct block_cache *cache, struct remote_memory *memory,
                                      uint64_t address, struct code_block **guess)
{
	const struct code code = { memory, address, remote_memory_code(memory, address),
		                   REMOTE_PAGE_SIZE - address % REMOTE_PAGE_SIZE };
	struct code_block *block = *guess;

	if (!code.bytes)
		return NULL;
	if (!block || (block->address - address) % REMOTE_PAGE_SIZE || !matches(block, &code))
		block = look_up(cache, &code, guess);
	if (block) {
		block->address = address;
		block->code_version = memory->code_version;
	}
	return block;
}

void block_cache_free(struct block_cache *cache)
{
	computations_free(&cache->computations);
	free(cache->arena);
	table_free(&cache->index);
	*cache = (struct block_cache){ 0 };
}
