// Source coverage: the functions of some programs, with a profile's counts on their regions. It is
// independent of any file format. coverage/mapping/decode.h explains parts and kinds of region.
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "coverage/mapping/decode.h"
#include "format/names/names.h"

struct region {
	struct range range;
	uint64_t count;
	uint32_t expanded_part; // 0 unless it is an expansion
	uint8_t kind;           // code, expansion, skipped or gap
	// It starts on an excluded line. It still gives its count to the lines after that.
	bool is_excluded;
};

// The arrays are indexed by the outcome: false or true.
struct branch {
	struct range range;
	uint64_t counts[2];
	uint32_t part;
	bool is_condition; // of an MC/DC decision
	bool is_folded[2]; // The compiler knew that this outcome never occurs.
};

enum condition_value {
	CONDITION_FALSE,
	CONDITION_TRUE,
	CONDITION_NOT_EVALUATED,
};

struct condition {
	struct position start;
	bool is_folded;
	// An independence pair: two vectors, with a false and with a true outcome, that differ only
	// in this condition. They are numbered from 1, and are 0 if there is no such pair.
	uint32_t pair[2];
};

// A Boolean expression with modified condition/decision coverage (MC/DC). A test vector holds the
// values that its conditions had in one evaluation.
struct decision {
	struct range range;
	uint32_t part;
	uint32_t condition_count;
	struct condition *conditions;
	uint32_t vector_count, false_count; // Those with a false outcome come first.
	uint8_t *vectors;                   // for each, an `enum condition_value` per condition
};

struct function_part {
	struct source_file *file;
	uint32_t first_region, first_branch; // They end where those of the next part start.
};

struct part_in_file {
	const struct source_file *file;
	uint32_t index;
};

struct part_list {
	const struct part_in_file *items;
	size_t len;
};

// One instantiation of a template, or a plain function.
struct covered_function {
	struct str name;
	struct str shown_name; // demangled, if that was asked for
	uint64_t count;
	struct source_file *file; // These two are the body's.
	struct position start;
	struct function_part *parts;              // with one more at the end, which has no file
	const struct part_in_file *parts_by_file; // see function_parts_in()
	uint32_t part_count;
	uint32_t body; // the part that is not a macro's; it has at least one region
	struct region *regions;
	struct branch *branches;
	struct decision *decisions;
	uint32_t decision_count;
	// Twins have the same counts on the same regions, and share the arrays above.
	uint32_t twin_group;
	// The first twin that is not filtered out stands for this many, and the others for none.
	// coverage_summarize() sets it.
	uint32_t weight;
	bool is_mismatched;   // See `left_out` in the coverage.
	bool is_filtered_out; // by the options that choose functions
};

struct function_list {
	struct covered_function **items;
	size_t len, capacity;
};

struct tally {
	uint64_t covered, total;
};

enum metric {
	METRIC_REGIONS,
	METRIC_FUNCTIONS, // The instantiations of a template count as one.
	METRIC_INSTANTIATIONS,
	METRIC_LINES,
	METRIC_BRANCHES,   // Each outcome counts.
	METRIC_CONDITIONS, // MC/DC
	METRIC_COUNT,
};

struct tallies {
	struct tally of[METRIC_COUNT];
};

struct line_span {
	uint32_t first, last;
};

// In rising order, and no two touch.
struct line_spans {
	struct line_span *items;
	size_t len, capacity;
};

struct source_file {
	const char *path;        // in the output
	const char *mapped_path; // in the programs; it differs if paths are rewritten
	const char *local_path;  // where its text is read; it differs under a path equivalence
	uint64_t path_key;       // the hash of `path` without its "." and ".." components
	size_t index;            // in `files` of the coverage

	struct function_list functions; // those with a part in it, in the order of loading
	// Those whose body is in it, by where that starts. Neighbours that start at one place are
	// instantiations of one function. coverage_summarize() fills this and the next two.
	struct function_list definitions;
	struct function_list weighted; // those of `functions` that have a weight
	struct tallies tallies;

	struct line_spans excluded_lines;
	struct timespec built; // when the oldest program that has its code was written
	bool was_read;         // Any warning about its text has been given.
	bool is_newer;         // than `built`
};

struct source_files {
	struct source_file **items;
	size_t len, capacity;
};

// Start from COVERAGE_INIT, and do not move it.
struct coverage {
	VECTOR(struct covered_function) functions; // in the order of loading
	size_t twin_group_count;
	struct source_files files;  // by path, and with those of `left_out`
	struct source_files chosen; // those that the output is about
	struct tallies totals;      // of the chosen files
	// The functions that the profile does not fit, and placeholders that it rules out and that
	// nothing replaces. Their counts mean nothing. Once files are chosen, it has only those of
	// files that would have been.
	VECTOR(struct covered_function) left_out;

	unsigned threads;
	bool has_binary_counts;     // The counters only tell whether code ran.
	bool merges_instantiations; // Code is covered if any instantiation covered it.
	time_t profile_time;        // when the newest profile was written; 0 if there is none

	struct name_pool names;
	VECTOR(struct arena) arenas; // one for each thread
};

#define COVERAGE_INIT { .names = NAME_POOL_INIT }

// These two are views of arrays, for FOR_EACH().
struct region_slice {
	struct region *items;
	size_t len;
};

struct branch_slice {
	struct branch *items;
	size_t len;
};

static inline struct region_slice part_regions(const struct covered_function *function,
                                               uint32_t part)
{
	const struct function_part *at = &function->parts[part];

	return (struct region_slice){ function->regions + at->first_region,
		                      at[1].first_region - at->first_region };
}

static inline struct branch_slice part_branches(const struct covered_function *function,
                                                uint32_t part)
{
	const struct function_part *at = &function->parts[part];

	return (struct branch_slice){ function->branches + at->first_branch,
		                      at[1].first_branch - at->first_branch };
}

// A file's functions lie far apart, so a loop over them calls this for the one at hand. It fetches
// a later function, and the name of a nearer one.
static inline void function_list_prefetch(const struct function_list *list, size_t index,
                                          bool needs_name)
{
	if (index + 12 >= list->len)
		return;
	__builtin_prefetch(list->items[index + 12]);
	__builtin_prefetch((const char *)list->items[index + 12] + 64);
	for (size_t offset = 0;
	     needs_name && offset < min_u64(list->items[index + 6]->name.len, 256); offset += 64)
		__builtin_prefetch(list->items[index + 6]->name.data + offset);
}

// Sets `parts_by_file`. False when memory runs out.
bool function_index_parts(struct covered_function *function, struct arena *arena);

// The function's parts that are in one file, in their order.
struct part_list function_parts_in(const struct covered_function *function,
                                   const struct source_file *file);

// llvm-cov's lists of functions go by a function's first part, which is nearly always its body.
static inline const struct source_file *function_first_file(const struct covered_function *function)
{
	return function->body ? function->parts[0].file : function->file;
}

// The last line of the body.
uint32_t function_last_line(const struct covered_function *function);

static inline bool region_is_expansion(const struct region *region)
{
	return region->kind == REGION_EXPANSION && !region->is_excluded;
}

// Returns the index just past the instantiations of `definitions.items[first]`.
size_t file_instantiations_end(const struct source_file *file, size_t first);

static inline const uint8_t *decision_vector(const struct decision *decision, size_t index)
{
	return decision->vectors + index * decision->condition_count;
}

// The conditions that have an independence pair, out of those that are not folded.
struct tally decision_tally(const struct decision *decision);

static inline void tally_count(struct tally *tally, bool is_covered)
{
	tally->covered += is_covered;
	tally->total++;
}

// It is 0 if there is nothing to cover.
static inline double tally_percent(struct tally tally)
{
	return tally.total ? (double)tally.covered / (double)tally.total * 100 : 0;
}

void tallies_add(struct tallies *sum, const struct tallies *more);

// Sets `out` to a copy of the list in the order of the paths. False when memory runs out.
bool source_files_sorted(const struct source_files *files, struct source_files *out);

// The length of the folder that the paths of at least one file all start with, with its slash.
size_t common_folder_length(struct source_file *const *files, size_t count);

// Fills each file's `functions` from the coverage's.
struct pgokit_error *coverage_index_functions(struct coverage *coverage);

void coverage_free(struct coverage *coverage);
