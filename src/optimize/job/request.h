// What the user asks of `optimize`.
#pragma once

#include "base/words.h"
#include "timing/race.h"

// In a command, this stands for the folder that holds a build's programs.
#define PROGRAMS_MARK "{}"

enum build_system {
	SYSTEM_UNKNOWN, // to be recognised
	SYSTEM_CMAKE,
	SYSTEM_MESON,
	SYSTEM_CARGO,
	SYSTEM_AUTOTOOLS,
	SYSTEM_MAKE,
	SYSTEM_COMMAND, // the user's own
	SYSTEM_COUNT,
};

enum method {
	METHOD_COUNTERS,
	METHOD_SAMPLES,
};

enum step_kind {
	STEP_BUILD,
	STEP_TRAINING,
	STEP_TIMING,
	STEP_OTHER,
};

struct step {
	const char *name;  // for its log and for JSON, such as "baseline"
	const char *title; // such as "Building the baseline"
	enum step_kind kind;
	// The time of its commands, without what we do around them.
	double seconds;
	bool is_reused;
	const char *log;
};

// How the user learns what is going on.
struct step_display {
	void (*begin)(const struct step *step);
	// `detail` is "", or says how far the step has come.
	void (*progress)(const struct step *step, double seconds, const char *detail);
	void (*end)(const struct step *step);
};

// An empty command is one that was not given.
struct optimize_request {
	const char *source, *out;
	const char *profile, *cargo_profile; // may be NULL
	enum build_system system;
	struct text_list build_command, configure_arguments, build_arguments;
	struct text_list training, bench;
	enum method method;
	bool adds_lto, tries_rounds, retrains;
	bool has_gate; // The caller will pass or fail the run by its timing.
	unsigned jobs;
	struct race_options race;
	const struct warnings *warnings;
	const struct step_display *display;
};
