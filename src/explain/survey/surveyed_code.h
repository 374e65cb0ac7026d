// The facts about a program's code that decide whether a profile applies, as plain data.
//
// Each file is surveyed in its own worker process, which sends these facts to the parent as
// messages. Both ends are the same executable, so a message is just a kind byte, the struct as it
// is in memory, and then the contents of the struct's strings and arrays.
#pragma once

#include "base/buffer.h"
#include "sample/model.h"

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
	REFUSAL_COUNT,
};

// A source file as it is compiled, a file of IR, or a binary.
struct code_unit {
	struct str path;
	unsigned release; // the LLVM release of its compiler; 0 if unknown
	enum code_refusal refusal;
	bool is_binary;
	bool has_probes;
};

// A site's `callee` is one of these, or the hash of a name.
enum {
	CODE_NO_CALL,    // the site is not a call
	CODE_ANY_CALLEE, // an indirect call
};

// A location (line offset and discriminator) at which a function has code or a call.
struct code_site {
	struct sample_location at;
	uint64_t callee;
};

// The sites are sorted by location, then by callee.
struct code_sites {
	struct code_site *items;
	size_t len, capacity;
};

struct code_function {
	struct str name; // the name that the compiler looks up in the profile
	struct str file;
	uint32_t line;     // 0 if unknown
	uint32_t counters; // 0 if unknown
	uint64_t hash;     // the control flow hash or probe checksum; 0 for line-based samples
	struct code_sites sites;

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
	uint64_t count;
};

// The whole surveyed program. All zeros is empty. Identical copies of a shared function are stored
// once.
struct code {
	VECTOR(struct code_unit) units;
	VECTOR(struct code_function) functions;
	VECTOR(struct code_mark) marks;
	struct table by_name, texts, marks_by_place;
	struct arena arena;
};

void code_send_unit(struct buffer *out, struct code_unit unit);
// The function belongs to the unit that was sent last.
void code_send_function(struct buffer *out, const struct code_function *function);
void code_send_mark(struct buffer *out, struct code_mark mark);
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

// Sorts the sites, and removes duplicates.
void code_sites_sort(struct code_sites *sites);

// These return the sites on one line, and at one location. The results point into `sites`.
struct code_sites code_sites_on_line(const struct code_sites *sites, uint32_t line);
struct code_sites code_sites_at(const struct code_sites *sites, struct sample_location at);

void code_free(struct code *code);
