// The functions of the two profiles that `overlap` compares, each beside its partner. Shares need
// the totals of both profiles, so the counts must be kept; names and counts of 0 need not be.
#pragma once

#include "instr/view.h"

enum side {
	SIDE_BASE,
	SIDE_TEST,
	SIDE_COUNT
};

// The sum of a function's records in one profile. A pseudo count is treated as 0.
struct function_counts {
	struct value_site *sites; // each sorted by value, without repeats; NULL if all are empty
	uint64_t counters[];
};

// Records belong to one pair if their names, function hashes and numbers of counters and sites are
// equal. A name is known by two unrelated hashes, since two names can be made to share an MD5 hash.
struct function_pair {
	uint64_t name_hash, name_check, hash;
	uint32_t counters, sites[VALUE_KIND_COUNT];
	struct function_counts *counts[SIDE_COUNT]; // NULL if there are none but zeros
	uint32_t test_position;                     // from 1; 0 if the test profile lacks it
};

struct tested_function {
	uint32_t pair;
	bool has_base_name;             // The base profile has some function of this name.
	const struct name *report_name; // NULL unless the function gets a report of its own
};

struct instr_overlap_options {
	const char *base_path, *test_path;
	bool context_sensitive; // which records of an IR profile are compared
	// A function gets a report of its own if its name contains `function`, which may be NULL,
	// or if one of its counts in the test profile reaches `value_cutoff`.
	const char *function;
	uint64_t value_cutoff;
};

// Set `options` and zero the rest. Then visit the base profile, and after it the test profile.
struct function_pairs {
	const struct instr_overlap_options *options;
	VECTOR(struct function_pair) pairs; // the first `base_count` are the base's, in its order
	size_t base_count;
	VECTOR(struct tested_function) tested; // in the test profile's order

	enum side side;
	const struct instr_origin *origin;
	size_t expected; // the pair after the last one found
	struct index_table index;
	struct table base_names; // made when a function of the test profile first has no partner
	struct arena arena, scratch;
};

// `origin` is borrowed, and must be set by the first visit. The profile's name pool must last as
// long as the pairs.
struct record_visitor function_pairs_visitor(struct function_pairs *pairs, enum side side,
                                             const struct instr_origin *origin);

void function_pairs_free(struct function_pairs *pairs);
