// Blocks of translated code, which end at a branch or sooner.
//
// A block is found by its bytes and its offset in a page, so the cache serves every process,
// wherever its code is loaded. Each run compares a block with the process's code before it first
// uses it, so the cache stays valid when code changes.
#pragma once

#include "perf/trace/emulator/remote_memory.h"
#include "perf/trace/x86/step.h"

struct code_block {
	// Where the block was last found, and the memory's `code_version` at that time.
	uint64_t address, code_version;
	// The blocks that last came after this one, by whether it branched. They are only guesses.
	struct code_block *next[2];
	uint8_t size; // in bytes
	uint8_t instruction_count;
	uint16_t step_count;
	uint16_t delay;      // of all its instructions
	struct step steps[]; // followed by the code's bytes
};

// A zeroed struct is a closed cache.
struct block_cache {
	struct computations computations;
	uint8_t *arena; // holds the blocks
	size_t arena_used;
	struct table index;
};

struct pgokit_error *block_cache_open(struct block_cache *cache);

// Returns the block at `address`, or NULL if it cannot be read or memory runs out. `guess` is a
// block's `next`, which this tries first and then corrects, or it points to NULL. All other
// pointers to blocks become invalid.
struct code_block *block_cache_search(struct block_cache *cache, struct remote_memory *memory,
                                      uint64_t address, struct code_block **guess);

// This does the same, but is faster if the guess is right and has been checked in this run.
static inline struct code_block *block_cache_find(struct block_cache *cache,
                                                  struct remote_memory *memory, uint64_t address,
                                                  struct code_block **guess)
{
	struct code_block *block = *guess;

	return block && block->address == address && block->code_version == memory->code_version
	               ? block
	               : block_cache_search(cache, memory, address, guess);
}

void block_cache_free(struct block_cache *cache);
