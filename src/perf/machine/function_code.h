// The instructions of one function.
#pragma once

#include "perf/program.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING,
	INSTRUCTION_CALL,
	INSTRUCTION_BRANCH, // conditional
	INSTRUCTION_JUMP,
	INSTRUCTION_STOP, // a return or a trap
};

struct instruction {
	uint64_t address;
	uint64_t target;    // of a direct call, branch or jump; otherwise 0
	uint64_t data;      // the fixed data address that it uses, or its jump table; otherwise 0
	uint64_t samples;   // the timer samples at this instruction
	uint64_t starts;    // the look-ahead traces that start here
	uint64_t count;     // how often it ran, on a scale that the whole program shares
	uint64_t estimated; // the part of `count` that comes from timer samples
	uint8_t size;
	uint8_t kind;
	// The size is 4 if the jump table holds offsets from its start, and 8 if addresses.
	uint8_t table_entry_size;
};

// On architectures that pgokit does not decode, the code is cut into INSTRUCTION_PLAIN items of the
// smallest instruction size.
struct function_code {
	struct instruction *items;
	size_t len, capacity;
	const struct binary_symbol *symbol;
	uint64_t entries; // how often it was called
	uint64_t samples;
	bool is_described; // it has pseudo-probes or DWARF, so it is in the profile
};

// Fills in everything except the samples and counts. Returns false when memory runs out.
bool function_code_read(const struct program *program, const struct binary_symbol *symbol,
                        struct function_code *out);

// Returns the instruction that contains the address, or NULL.
struct instruction *function_code_find(const struct function_code *code, uint64_t address);

// Returns the function that a call to `address` reaches, following a PLT stub if necessary. Returns
// NULL if that function is not in the program.
const struct binary_symbol *function_called_at(const struct program *program, uint64_t address);
