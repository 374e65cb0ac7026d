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
	uint64_t target; // of a direct call, branch or jump; otherwise 0
	uint64_t data;   // the fixed address that it uses, or an indirect jump's table; otherwise 0
	uint64_t samples; // that fell on it
	uint64_t count;   // how often it ran, on a scale that the whole program shares
	uint8_t size;
	uint8_t kind;
	uint8_t table_entry_size; // 4 for offsets from the table, 8 for addresses
};

// Where instructions are not decoded, the items are plain units of the smallest instruction's size.
struct function_code {
	struct instruction *items;
	size_t len, capacity;
	const struct binary_symbol *symbol;
	uint64_t entries; // how often it was called
	uint64_t samples;
	bool is_estimated; // from samples of time, rather than counted in traces
	bool is_described; // by probes or DWARF, so it is in the profile
};

// Fills in all but the samples and counts. False when memory runs out.
bool function_code_read(const struct program *program, const struct binary_symbol *symbol,
                        struct function_code *out);

// The instruction that holds the address, or NULL.
struct instruction *function_code_find(const struct function_code *code, uint64_t address);

// The function that a call to `address` reaches, through the PLT if need be; or NULL.
const struct binary_symbol *function_called_at(const struct program *program, uint64_t address);
