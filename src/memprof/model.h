// The in-memory model of a heap profile and a data access profile. It is independent of any file
// format.
//
// Add data to a profile, then call memprof_finish() (merge.h), and only then read or write it.
// Every item has a `position`, which is its index in the file that it came from. Items are sorted
// by position and then by content. That preserves the order of a single input, and makes the result
// independent of the order of several inputs.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/str.h"
#include "memprof/fields.h"
#include "memprof/stacks.h"

// The allocations that one run made in one calling context. If the allocation was inlined, it is
// listed under each function in its inline stack.
struct memprof_allocation {
	uint64_t function;
	uint32_t stack;
	size_t position;
	struct memprof_info info;
};

struct memprof_guids {
	const uint64_t *items;
	size_t len;
};

// A call site in the context of some allocation. Its stack is only the inline stack of the call.
struct memprof_call {
	uint64_t function;
	uint32_t stack;
	size_t position;
	struct memprof_guids callees;
};

struct memprof_function {
	uint64_t guid;
	size_t position;
	// memprof_finish() points these into the profile's lists.
	struct {
		const struct memprof_allocation *items;
		size_t len;
	} allocations;
	struct {
		const struct memprof_call *items;
		size_t len;
	} calls;
};

struct memprof_location {
	struct str file;
	uint32_t line;
};

struct memprof_locations {
	const struct memprof_location *items;
	size_t len;
};

// Sampled accesses to a global variable or a string literal.
struct memprof_access {
	struct str symbol; // empty for a literal
	uint64_t hash;     // of a literal's contents; 0 for a symbol
	uint64_t count;
	struct memprof_locations locations;
	size_t position;
};

// All zeros is an empty profile.
struct memprof_profile {
	uint32_t schema; // the fields that the inputs state, which the output must keep
	bool overflowed; // a count was capped
	bool is_merged;  // it may hold several inputs, whose positions can be equal
	struct memprof_stacks stacks;
	VECTOR(struct memprof_function) functions;
	VECTOR(struct memprof_allocation) allocations;
	VECTOR(struct memprof_call) calls;

	VECTOR(struct memprof_access) accesses;
	// The symbols, and the hashes of string literals, that are in the profiled program but were
	// never sampled.
	VECTOR(struct str) cold_symbols;
	VECTOR(uint64_t) cold_hashes;

	struct arena arena; // holds what the items above point to
};

// The summary that version 4 of the indexed format stores. Allocations with the same call stack
// count as one context.
struct memprof_summary {
	uint64_t contexts, cold_contexts, hot_contexts;
	uint64_t max_cold_size, max_warm_size, max_hot_size;
};

// These return a function's name without the ".llvm.N" and ".part.N" suffixes that ThinLTO and
// partial inlining add, and the GUID of that name.
struct str memprof_function_name(struct str linkage_name);
uint64_t memprof_function_guid(struct str linkage_name);

// The name that the compiler looks a variable up by: "table.llvm.12" is "table".
struct str memprof_symbol_name(struct str symbol);

// These copy their arguments, and return false when memory runs out. memprof_finish() combines
// duplicates. The caller must also add the function that an allocation or a call belongs to.
// Symbols are normalised with memprof_symbol_name().
bool memprof_add_function(struct memprof_profile *profile, uint64_t guid);
bool memprof_add_allocation(struct memprof_profile *profile, uint64_t function, uint32_t stack,
                            const struct memprof_info *info);
bool memprof_add_call(struct memprof_profile *profile, uint64_t function, uint32_t stack,
                      struct memprof_guids callees);
bool memprof_add_access(struct memprof_profile *profile, struct memprof_access access);
bool memprof_add_cold_symbol(struct memprof_profile *profile, struct str symbol);

bool memprof_has_data_accesses(const struct memprof_profile *profile);
bool memprof_has_callees(const struct memprof_profile *profile);
bool memprof_is_empty(const struct memprof_profile *profile);

struct pgokit_error *memprof_summarize(const struct memprof_profile *profile,
                                       struct memprof_summary *out);

// Leaves the profile empty.
void memprof_free(struct memprof_profile *profile);
