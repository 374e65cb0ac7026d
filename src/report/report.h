// What a report says, as plain data. Start with report_add_profile(), add what only the program's
// code can tell, and pass it to report_write_html() (html.h).
//
// Names are as the profile or the compiler spells them; the writer demangles them. Text is
// borrowed, and must outlive the report or be copied with report_keep(). Nothing here locks.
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

// An empty file or a line of 0 is unknown. It links to the source that has the same path.
struct report_place {
	struct str file;
	uint32_t line;
};

// Counts that the compiler will not use.
struct report_loss {
	struct str function; // empty if it concerns a whole file or the whole profile
	struct report_place place;
	uint64_t count;
	struct str cause;  // a few words, shared by its kind: "control flow changed"
	struct str detail; // what was found in this case; may be empty
	struct str fix;
};

// Code on which the profile has nothing.
struct report_gap {
	struct str file;
	uint64_t functions, unprofiled;
};

struct report_function {
	struct str name;
	struct report_place place; // of its first line, from which samples count theirs
	uint64_t total, max;       // of its counters, or its samples with those of its inlinees
	uint64_t entries;          // or REPORT_UNKNOWN
	uint64_t applied;          // the part of `total` that applies, or REPORT_UNKNOWN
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

// A call, and where it went.
struct report_call {
	struct str function;
	// With samples, the line's offset and discriminator; with counters, the call's number.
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

// The heap allocations made in one context, over all runs.
struct report_allocation {
	uint32_t stack; // in the report's `heap`
	uint64_t count, bytes, lifetime_ms;
	uint64_t accesses; // or REPORT_UNKNOWN
	bool is_cold;
};

enum report_kind {
	REPORT_MEMORY, // there are no counts of code
	REPORT_COUNTERS,
	REPORT_SAMPLES,
	REPORT_PROBES, // samples whose offsets are the numbers of pseudo-probes
};

// All zeros is an empty report. The page sorts the lists, and leaves out the empty ones.
struct report {
	struct str title; // the profile's path

	// From the profile alone.
	enum report_kind kind;
	uint64_t total, hot_threshold;
	VECTOR(struct report_function) functions; // one for each name
	VECTOR(struct report_frame) frames;
	VECTOR(struct report_call) calls;
	VECTOR(struct report_datum) data;
	VECTOR(struct report_allocation) allocations;
	const struct memprof_profile *heap;

	// From comparing it with the code: `applied` of `judged` counts apply.
	bool is_judged;
	uint64_t applied, judged;
	VECTOR(struct report_loss) losses;
	VECTOR(struct report_gap) gaps;
	VECTOR(struct str) notes;               // warnings, each a sentence
	VECTOR(struct report_source *) sources; // added by report_get_source()

	struct table function_index, source_index;
	struct arena arena;
};

// The parts of one profile; those that it lacks are NULL. Samples must be settled, and MemProf
// data finished.
struct report_profile {
	const struct instr_profile *counters;
	const struct sample_profile *samples;
	const struct memprof_profile *memory;
};

// Fills the parts that need only a profile, which must outlive the report.
struct pgokit_error *report_add_profile(struct report *report, struct report_profile profile);

// NULL if absent. The pointer lasts until a function is added.
struct report_function *report_find_function(const struct report *report, struct str name);

// The rest give NULL or false when memory runs out.

// Finds the function, or adds it without counts.
struct report_function *report_get_function(struct report *report, struct str name);
// The same, where the profile gives the name's hash, and perhaps no more than that.
struct report_function *report_get_hashed_function(struct report *report, struct str name,
                                                   uint64_t hash);

// Finds the source, or adds an empty one with a copy of `path`. Its address never changes.
struct report_source *report_get_source(struct report *report, struct str path);

// Points `text` to a copy of itself that lasts as long as the report.
bool report_keep(struct report *report, struct str *text);

void report_free(struct report *report);
