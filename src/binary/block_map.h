// Reads SHT_LLVM_BB_ADDR_MAP, the basic block address map. It gives the address of each machine
// basic block and, optionally, the compiler's block frequencies and branch probabilities.
#pragma once

#include "base/memory.h"
#include "binary/binary.h"

#define BLOCK_PROBABILITY_ONE (UINT32_C(1) << 31)

struct block_successor {
	uint32_t id;
	uint32_t probability; // out of BLOCK_PROBABILITY_ONE
};

struct mapped_block {
	uint32_t id; // version 1 has no IDs, so there it is the block's position
	uint64_t address, size;
	uint64_t frequency; // comparable only within one function
	size_t first_successor, successor_count;
};

// A function's first block is its entry block.
struct mapped_function {
	uint64_t address;
	size_t section; // the index of its text section in an object file, otherwise 0
	size_t first_block, block_count;
	bool has_frequencies, has_successors;
};

// All zeros is an empty map.
struct block_map {
	VECTOR(struct mapped_function) functions; // in file order
	VECTOR(struct mapped_block) blocks;
	VECTOR(struct block_successor) successors;
};

// Reads versions 1 to 5, which LLVM 15 to 22 write. A file without a map gives an empty one.
struct pgokit_error *block_map_read(struct binary *binary, struct block_map *out);

void block_map_free(struct block_map *map);
