// Adds gcov's counters and writes its notes file, as `clang --coverage` does before any inlining.
#pragma once

#include "ir/module.h"

// The compiler's options. The front end has put the names of the two files into the module.
struct ir_gcov {
	bool writes_notes, adds_counters, is_atomic, avoids_red_zone;
	// Each of these may be NULL. The last two are regular expressions separated by ";".
	const char *version, *included_files, *excluded_files;
};

struct pgokit_error *ir_insert_gcov(struct ir_module *ir, const struct ir_gcov *options);
