// What the program's code looks like to a profile, as plain data.
//
// Each file is surveyed in a process of its own, which describes it in messages. Only the same
// executable reads those, so they are the structures as they are in memory, each before its texts.
#pragma once

#include "base/buffer.h"
#include "sample/model.h"

#define CODE_NONE SIZE_MAX

// Why a compiler would take nothing from the profile, whatever is in it.
enum code_refusal {
	REFUSAL_NONE,
	REFUSAL_WANTS_SAMPLES,
	REFUSAL_WANTS_COUNTERS,
	REFUSAL_NO_PROBES,
	REFUSAL_FRONT_END_PROFILE, // and the code is IR already
	REFUSAL_IR_PROFILE,        // and the code has the front end's counters
	REFUSAL_COVERAGE_PROFILE,
	REFUSAL_TOO_NEW,
	REFUSAL_COUNT,
};

// A source file as it is compiled, a file of IR, or a binary.
struct code_unit {
	struct str path;
	unsigned release; // of its compiler, or 0
	enum code_refusal refusal;
	bool is_binary;
	bool has_probes;
};

// A site's `callee` is one of these, or the hash of a name.
enum {
	CODE_NO_CALL,
	CODE_ANY_CALLEE,
};

struct code_site {
	struct sample_location at;
	uint64_t callee;
};

// Sorted by place, then callee.
struct code_sites {
	struct code_site *items;
	size_t len, capacity;
};

struct code_function {
	struct str name; // that the compiler looks for in the profile
	struct str file;
	uint32_t line;     // 0 if unknown
	uint32_t counters; // 0 if unknown
	uint64_t hash;     // of the control flow; 0 with samples by line
	struct code_sites sites;

	bool is_shared;          // other files may define it too
	bool is_exempt;          // the source keeps it from being instrumented
	bool is_placeholder;     // a binary has its coverage mapping, but not its code
	bool lacks_linkage_name; // so it is not recognised once it is inlined
	bool had_unique_suffix;  // which `name` may have lost

	// Set on arrival.
	size_t unit;
	size_t next_namesake; // or CODE_NONE
};

// A count or a remark to show beside the source.
struct code_mark {
	struct str file;
	struct str remark; // empty for a count
	bool is_missed;    // the remark is of something that was not done
	uint32_t line;
	uint64_t count;
};

// All zeros is empty. Equal copies of a shared function are kept once.
struct code {
	VECTOR(struct code_unit) units;
	VECTOR(struct code_function) functions;
	VECTOR(struct code_mark) marks;
	struct table by_name, texts, marks_by_place;
	struct arena arena;
};

void code_send_unit(struct buffer *out, struct code_unit unit);
// It belongs to the unit that was sent last.
void code_send_function(struct buffer *out, const struct code_function *function);
void code_send_mark(struct buffer *out, struct code_mark mark);
void code_send_warning(struct buffer *out, const char *message);
void code_send_error(struct buffer *out, const char *message);

// Adds what the messages describe, or returns the error among them.
struct pgokit_error *code_receive(struct code *code, struct str messages,
                                  const struct warnings *warnings);

// The first function whose name has that name_hash(), or NULL.
const struct code_function *code_find(const struct code *code, uint64_t name_hash);

static inline const struct code_function *code_next_namesake(const struct code *code,
                                                             const struct code_function *function)
{
	return function->next_namesake == CODE_NONE
	               ? NULL
	               : &code->functions.items[function->next_namesake];
}

// Sorts, and drops repeats.
void code_sites_sort(struct code_sites *sites);

// Views of the sites on one line, and at one place.
struct code_sites code_sites_on_line(const struct code_sites *sites, uint32_t line);
struct code_sites code_sites_at(const struct code_sites *sites, struct sample_location at);

void code_free(struct code *code);
