// The coverage of one stretch of source text: a whole file, the body of one instantiation, or one
// use of a macro.
#pragma once

#include "coverage/views/lines.h"

// The use of a macro.
struct expansion {
	const struct covered_function *function;
	const struct region *region;
	uint32_t part; // that the region is in
};

// All zeros is an empty one. It can be filled many times, and reuses its memory. The lists are in
// the order of loading.
struct view {
	struct segments segments;
	VECTOR(struct branch) branches;
	VECTOR(const struct decision *) decisions;
	VECTOR(struct expansion) expansions; // not those within other macros

	struct segment_builder builder;
};

// It adds up all instantiations that are not filtered out, and all uses of the macros that the file
// defines. If the coverage merges instantiations, so are branches with one range.
struct pgokit_error *view_file(struct view *view, const struct coverage *coverage,
                               const struct source_file *file);

// Sets only the segments, as view_file() does.
struct pgokit_error *view_file_segments(struct view *view, const struct source_file *file);

// The view of a macro has no decisions, as in llvm-cov. They are in that of the macro's file.
struct pgokit_error *view_part(struct view *view, const struct covered_function *function,
                               uint32_t part);

// Sets only the segments, as view_part() does.
struct pgokit_error *view_part_segments(struct view *view, const struct covered_function *function,
                                        uint32_t part);

// Adds the counts of `other`. An outcome stays folded only if it is so in both.
void branch_add(struct branch *sum, const struct branch *other);

static inline bool branch_is_constant(const struct branch *branch)
{
	return branch->is_folded[false] && branch->is_folded[true];
}

// Counts each outcome that is not folded.
void tally_branch(struct tally *tally, const struct branch *branch);

void view_free(struct view *view);

// One view for each thread. All zeros has none.
struct views {
	struct view *items;
	size_t len;
};

struct pgokit_error *views_create(struct views *views, unsigned count);
void views_free(struct views *views);
