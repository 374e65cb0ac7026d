// Reading programs and profiles into the model.
#pragma once

#include "base/words.h"
#include "binary/locate.h"
#include "coverage/load/paths.h"

struct load_options {
	struct text_list programs;      // files, or folders to search
	struct text_list architectures; // none, one for all programs, or one for each
	struct text_list profiles;      // With none, every count is zero.
	struct path_options paths;
	// Where to find the programs whose build IDs the profile has, and that were not given.
	struct binary_search search;
	bool needs_every_build_id;
	bool names_all_functions; // in warnings
	bool is_for_totals;       // The functions may be left without names.
	unsigned threads;         // 0 to choose
};

// Fills everything but what choosing files and summarizing them does.
struct pgokit_error *coverage_load(const struct load_options *options,
                                   const struct warnings *warnings, struct coverage *out);
