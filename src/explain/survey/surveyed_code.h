// The facts about a program's code that decide whether a profile applies, as plain data.
//
// Each file is surveyed in its own worker process, which sends these facts to the parent as
// messages. Both ends are the same executable, so a message is just a kind byte, the struct as it
// is in memory, and then the contents of the struct's strings and arrays.
#pragma once

#include "apply/counters/solve.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "explain/build/profile_use.h"
#include "explain/survey/sites.h"

#define CODE_NONE SIZE_MAX

// A reason why the compiler would use nothing from the profile, whatever its counts are.
enum code_refusal {
	REFUSAL_NONE,
	REFUSAL_WANTS_SAMPLES,
	REFUSAL_WANTS_COUNTERS,
	REFUSAL_NO_PROBES,
	REFUSAL_FRONT_END_PROFILE, // a front-end profile, but the code is already IR
	REFUSAL_IR_PROFILE,        // an IR-level profile, but the code has front-end counters
	REFUSAL_COVERAGE_PROFILE,
	REFUSAL_TOO_NEW,
	REFUSAL_TOO_STALE,
	REFUSAL_COUNT,
};

// A source file as it is compiled, a file of IR, or a binary.
struct code_unit {
	struct str path;
	unsigned release; // the LLVM release of its compiler; 0 if unknown
	enum code_refusal refusal;
	struct profile_use use;
	bool is_binary, is_stripped;
	bool has_probes;
	bool has_line_counts; // marks give the counts of its lines
	// No profile matters to its code, which is either already compiled, like Rust's standard
	// library, or runs only during the build.
	bool is_foreign;
};

struct code_function {
	struct str name; // the name that the compiler looks up in the profile
	struct str file;
	uint32_t line;     // 0 if unknown
	uint32_t counters; // 0 if unknown
	uint64_t hash;     // the control flow hash or probe checksum; 0 for line-based samples
	struct code_sites sites;
	// With counters, this is empty if only the hash is known. With pseudo-probes, it has only
	// `block_count`.
	struct counted_graph graph;

	bool is_local;           // it is private to its file
	bool is_shared;          // other files may define it too
	bool is_exempt;          // an attribute excludes it from instrumentation
	bool is_placeholder;     // a binary has its coverage mapping, but not its code
	bool lacks_linkage_name; // a sample profile cannot identify it once it is inlined
	bool had_unique_suffix;  // its symbol has ".__uniq.", even if `name` does not

	// code_receive() sets these.
	size_t unit;
	size_t next_namesake; // the index of the next function with this name, or CODE_NONE
};

// A count or a remark to show beside the source.
struct code_mark {
	struct str file;
	struct str remark; // empty for a count
	bool is_missed;    // the remark reports a missed optimisation
	uint32_t line;
	// A count is that of one copy of the line, in the function that it was written in.
	struct str function;
	uint32_t function_line;
	uint64_t copy;
	uint64_t count; // once received, the sum over the copies
};

enum symbol_role {
	ROLE_NEEDED,        // the unit uses it, and another must define it
	ROLE_VARIABLE,      // the unit defines it as an external variable
	ROLE_ADDRESS_TAKEN, // the unit uses the function other than by calling it
};

// A use of a symbol that is neither a call nor the definition of a function.
struct code_symbol {
	uint64_t name_hash;
	uint32_t unit; // code_receive() sets this
	enum symbol_role role;
};

// The compiler finds the function's profile under a name other than its own.
struct code_link {
	uint64_t function_hash, profile_hash;
};

// The whole surveyed program. All zeros is empty. Identical copies of a shared function are stored
// once.
struct code {
	VECTOR(struct code_unit) units;
	VECTOR(struct code_function) functions;
	VECTOR(struct code_mark) marks;
	VECTOR(struct code_symbol) symbols;
	VECTOR(struct code_link) links;
	VECTOR(struct str) uninstrumented; // the file of each such function in a binary
	VECTOR(uint64_t) copy_counts;
	struct table by_name, texts, marks_by_place, copies;
	struct arena arena;
};

void code_send_unit(struct buffer *out, struct code_unit unit);
// The function belongs to the unit that was sent last.
void code_send_function(struct buffer *out, const struct code_function *function);
void code_send_mark(struct buffer *out, struct code_mark mark);
void code_send_symbol(struct buffer *out, uint64_t name_hash, enum symbol_role role);
void code_send_link(struct buffer *out, struct code_link link);
void code_send_uninstrumented(struct buffer *out, struct str file);
void code_send_warning(struct buffer *out, const char *message);
void code_send_error(struct buffer *out, const char *message);

// Adds what the messages describe to `code`. If one of them is an error, returns that error.
struct pgokit_error *code_receive(struct code *code, struct str messages,
                                  const struct warnings *warnings);

// Returns the first function whose name has that name_hash(), or NULL.
const struct code_function *code_find(const struct code *code, uint64_t name_hash);

static inline const struct code_function *code_next_namesake(const struct code *code,
                                                             const struct code_function *function)
{
	return function->next_namesake == CODE_NONE
	               ? NULL
	               : &code->functions.items[function->next_namesake];
}

// This holds for one definition of each name, so that the name can be dealt with once.
static inline bool code_is_first_of_name(const struct code *code,
                                         const struct code_function *function)
{
	return code_find(code, name_hash(function->name)) == function;
}

static inline const struct code_unit *code_unit_of(const struct code *code,
                                                   const struct code_function *function)
{
	return &code->units.items[function->unit];
}

static inline bool code_is_main(const struct code_function *function)
{
	return str_equal(function->name, str_from("main"));
}

void code_free(struct code *code);
