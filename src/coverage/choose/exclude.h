// Taking code out of the coverage, where its source asks for that.
#pragma once

#include "coverage/model.h"

struct exclusion_options {
	bool follows_markers;    // lcov's
	bool skips_test_modules; // Rust's
};

// Reads the chosen files, and those that define their macros. A function goes if all its lines are
// excluded. Otherwise each region, branch and decision goes that starts on such a line, with what
// its macros expand to. A file that is left without functions is no longer chosen. Call it before
// coverage_summarize().
struct pgokit_error *coverage_exclude(struct coverage *coverage, struct exclusion_options options,
                                      const struct warnings *warnings);
