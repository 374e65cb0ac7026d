// What a run has arrived at.
#pragma once

#include "optimize/build/flags.h"
#include "optimize/stages/explanation.h"
#include "optimize/stages/profiles.h"

// A further round of --best.
struct round {
	const char *name, *title;
	bool is_timed, is_kept;
	struct race_result race; // against the best build before it
	const char *reason;      // why it was not timed
};

struct result {
	struct build build;
	struct stored_profile profile;
	const char *given_profile; // the user's file that it was made from, or NULL
	bool differs_from_given;
	struct explanation explanation;
	const char *page; // the check's report in the work folder, or NULL

	bool is_timed, prints_alike;
	struct race_result race; // against the baseline
	struct round rounds[2];
	size_t round_count;

	// These are in the output folder.
	const char *programs_path, *profile_path, *page_path, *json_path;
};
