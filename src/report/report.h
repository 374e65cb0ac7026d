// The contents of a report, as plain data. Call report_add_profile(), add what can be learnt only
// from the program's code, and pass the report to report_write_html() in html.h.
//
// Names are as the profile or the compiler spells them; the writer demangles them. Strings are
// borrowed, so they must outlive the report or be copied with report_keep(). A report has no lock,
// so use it from one thread at a time.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/str.h"
#include "base/table.h"

struct instr_profile;
struct memprof_profile;
struct sample_profile;

#define REPORT_UNKNOWN UINT64_MAX

// A source position. An empty `file` or a `line` of 0 means unknown. The page links it to the
// report_source with the same path.
struct report_place {
	struct str file;
	uint32_t line;
};

// Counts that the compiler will not use.
struct report_loss {
	struct str function; // empty if it concerns a whole file or the whole profile
	struct report_place place;
	uint64_t count;
	struct str cause;  // a few words that name the kind of loss: "control flow changed"
	struct str detail; // what was found in this case; may be empty
	struct str fix;
};

// A source file, with its number of functions and how many of them have no profile.
struct report_gap {
	struct str file;
	uint64_t functions, unprofiled;
};

// A reason why the build gains little from the profile.
struct report_problem {
	struct str title, detail, fix;
};

struct report_function {
	struct str name;
	struct report_place place; // its first line, which sample line offsets are relative to
	uint64_t total, max;       // over its counters, or its samples including inlinees
	uint64_t entries;          // or REPORT_UNKNOWN
	uint64_t applied;          // the part of `total` that applies, or REPORT_UNKNOWN
	uint32_t hottest_line;     // of those written in it; 0 if unknown
	// The profile has it only within other functions, whose totals include its own.
	bool is_only_inlined;
	uint64_t inlined; // the total of its inlined copies, in a sample profile
};

enum report_remark_kind {
	REPORT_PASSED,
	REPORT_MISSED,
	REPORT_NOTE,
};

struct report_remark {
	uint32_t line;
	enum report_remark_kind kind;
	struct str text;
};

struct report_heat {
	uint32_t line;
	uint64_t count;
	uint32_t function_line; // the first line of the function that it is in; 0 if unknown
};

// Both lists may be in any order. Of several counts for a line, the page shows the largest; it
// shows repeated remarks once.
struct report_source {
	struct str path;
	struct str text; // empty if it could not be read
	VECTOR(struct report_heat) heat;
	VECTOR(struct report_remark) remarks;
};

// A node of the inline tree. Its children follow it, one level deeper; roots have a depth of 0.
struct report_frame {
	struct str name;
	uint32_t depth;
	uint32_t offset, discriminator; // of the call in its parent
	uint64_t total, self;
};

struct report_target {
	struct str name; // empty for code outside the program
	uint64_t count;
};

// A call site and its targets.
struct report_call {
	struct str function;
	// For samples, these are the line offset and discriminator. For counters, `offset` is the
	// index of the indirect call site within the function.
	uint32_t offset, discriminator;
	const struct report_target *targets; // by falling count
	size_t target_count;
};

// A global variable or a string literal.
struct report_datum {
	struct str name; // empty for a literal
	uint64_t hash;   // of a literal's contents
	struct report_place place;
	uint64_t accesses; // 0 is cold
};

// The innermost frame of a call stack. Stacks are numbered from 1, and callers come first.
struct report_stack {
	struct str name; // empty if only the hash is known
	uint64_t hash;
	uint32_t offset, column;
	uint32_t callers; // the number of the rest of the stack, or 0
	bool is_inline;
};

// The heap allocations made in one context, over all runs.
struct report_allocation {
	uint32_t stack; // its number, or 0
	uint64_t count, bytes, lifetime_ms;
	uint64_t accesses; // or REPORT_UNKNOWN
	bool is_cold;
};

enum report_kind {
	REPORT_MEMORY, // the profile has no execution counts
	REPORT_COUNTERS,
	REPORT_SAMPLES,
	REPORT_PROBES, // samples whose offsets are the numbers of pseudo-probes
};

enum report_list {
	REPORT_FUNCTIONS,
	REPORT_LOSSES,
	REPORT_GAPS,
	REPORT_SOURCES,
	REPORT_FRAMES,
	REPORT_CALLS,
	REPORT_DATA,
	REPORT_ALLOCATIONS,
	REPORT_LIST_COUNT,
};

// What report_trim() has left out of one list, so that the page's totals still cover it.
struct report_omission {
	uint64_t rows, weight;
	uint64_t weighted_rows; // those whose weight is not 0
	uint64_t marked;        // hot functions, or cold bytes
};

// All zeros is an empty report. The page sorts the lists, and leaves out the empty ones.
struct report {
	struct str title; // the profile's path

	// These fields come from the profile alone.
	enum report_kind kind;
	uint64_t total, hot_threshold;
	VECTOR(struct report_function) functions; // one for each name
	VECTOR(struct report_frame) frames;
	VECTOR(struct report_call) calls;
	VECTOR(struct report_datum) data;
	VECTOR(struct report_allocation) allocations;
	VECTOR(struct report_stack) stacks;

	// These fields come from comparing the profile with the code, if `is_judged` is set. Of the
	// `judged` counts that were checked, the compiler would use `applied`.
	bool is_judged;
	uint64_t applied, judged;
	uint64_t recovered; // the part of `applied` that needs clang's stale matching
	uint64_t program_functions, functions_run;
	VECTOR(struct report_problem) problems;
	VECTOR(struct report_loss) losses;
	VECTOR(struct report_gap) gaps;
	VECTOR(struct str) notes;               // warnings, each a sentence
	VECTOR(struct report_source *) sources; // added by report_get_source()

	struct report_omission omitted[REPORT_LIST_COUNT];

	struct table function_index, source_index;
	struct arena arena;
};

// The parts of one profile, each NULL if absent. `samples` must have been through
// sample_profile_settle(), and `memory` through memprof_finish().
struct report_profile {
	const struct instr_profile *counters;
	const struct sample_profile *samples;
	const struct memprof_profile *memory;
};

// Fills the parts that need only a profile, which must outlive the report.
struct pgokit_error *report_add_profile(struct report *report, struct report_profile profile);

static inline bool report_is_hot(const struct report *report,
                                 const struct report_function *function)
{
	return function->max && function->max >= report->hot_threshold;
}

// NULL if absent. The pointer lasts until a function is added.
struct report_function *report_find_function(const struct report *report, struct str name);

// The functions below return NULL or false when memory runs out.

// Finds the function, or adds it without counts.
struct report_function *report_get_function(struct report *report, struct str name);
// Like report_get_function(), but takes the name's hash, since a profile may have only that.
struct report_function *report_get_hashed_function(struct report *report, struct str name,
                                                   uint64_t hash);

// Finds the source, or adds an empty one with a copy of `path`. Its address never changes.
struct report_source *report_get_source(struct report *report, struct str path);

// Points `text` to a copy of itself that lasts as long as the report.
bool report_keep(struct report *report, struct str *text);

void report_free(struct report *report);
