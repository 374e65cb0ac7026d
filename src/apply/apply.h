// Applying profiles to one module of IR, from reading it to writing it.
#pragma once

#include "base/console.h"
#include "ir/pipeline/clang_remarks.h"
#include "ir/pipeline/prepare.h"
#include "profile/profile_set.h"

// The user's choices that are the same for every module.
struct apply_settings {
	size_t value_limits[VALUE_KIND_COUNT]; // how many values to write at one site
	bool logs_data_prefixes;

	// For sample profiles.
	int inline_threshold;
	bool ignore_discriminators, no_inference, no_inline, logs_remarks;
};

struct apply_request {
	const char *input, *output;
	bool as_text;
	bool prepare;               // Run clang's early passes first.
	enum opt_level level;       // of those passes
	bool with_probes;           // They insert pseudo-probes even if the samples are by line.
	const struct ir_gcov *gcov; // They add gcov's counters, unless this is NULL.
	bool promote;               // Promote hot call targets and memop sizes afterwards.
	bool keeps_sizes;           // Leave the sizes out of that, as clang does at -O1.
	const char *remarks;        // the file for YAML remarks on samples, or NULL
	const char *remark_patterns[REMARK_KIND_COUNT]; // from clang's -Rpass options
	// Set for one compilation of a build, to the file that messages should name. Many files of
	// a build never ran, so there is then no warning that the profile lacks all their
	// functions.
	const char *source;
	const struct apply_settings *settings;
	const struct warnings *warnings;
	const struct console *console; // for the logs that the settings ask for
};

// Fails if nothing in the profiles can be applied, and warns of the parts that cannot.
struct pgokit_error *apply_check_profiles(const struct profile_set *profiles,
                                          const struct warnings *warnings);

// This sets LLVM's global options, so a process can call it only once.
struct pgokit_error *apply_profiles(const struct apply_request *request,
                                    const struct profile_set *profiles);
