// The branches of a file, for formats that give them by line. A branch within a macro is on the
// line that uses the macro.
#pragma once

#include "coverage/views/view.h"

enum branch_listing {
	// These two are llvm-cov's. They list a macro's branches at its definition as well.
	LIST_EACH_INSTANTIATION,
	LIST_UNIFIED, // adds up instantiations, but also the different branches of one macro
	// Each branch of the preprocessed text once, with the sum of its instantiations.
	LIST_MERGED,
};

struct line_branch {
	struct position at; // where it starts, or where the outermost of its macros is used
	bool is_in_macro;
	struct branch branch;
};

// All zeros is an empty one. It can be filled many times.
struct line_branches {
	struct line_branch *items; // by line and column, without constant ones
	size_t len, capacity;
};

struct pgokit_error *line_branches_list(struct line_branches *out, const struct source_file *file,
                                        enum branch_listing listing);

void line_branches_free(struct line_branches *branches);
