// What one compilation of the user's build does with a profile.
#pragma once

#include "base/str.h"

enum compiler {
	COMPILER_CLANG,
	COMPILER_RUSTC,
	COMPILER_PGOKIT_CC, // clang, with the profile applied by `pgokit cc`
	COMPILER_COUNT,
};

enum use_state {
	USE_UNKNOWN,      // there is no command, only IR or a binary
	USE_ABSENT,       // no option names a profile
	USE_CANCELLED,    // an option names one, but a later option cancels it
	USE_INSTRUMENTED, // the compilation is for training
	USE_UNOPTIMISED,  // it names a profile, but does not optimise
	USE_TWICE,        // both `pgokit cc` and the compiler are given one
	USE_ACTIVE,
};

// The kind of profile that the option is for.
enum wanted_profile {
	WANTS_EITHER,
	WANTS_COUNTERS,
	WANTS_SAMPLES,
};

// All zeros stands for code without a command.
struct profile_use {
	enum compiler compiler;
	enum use_state state;
	enum wanted_profile wanted;
	struct str profiles;  // absolute paths, each followed by a NUL
	struct str canceller; // with USE_CANCELLED, the option that does it
	bool names_folder;    // with an option that takes only a file
	bool ignores_discriminators;
	// Whether the compiler looks for the pseudo-probe samples of functions that have changed,
	// and of those that have been renamed.
	bool matches_changed, matches_renamed;
	bool rejects_stale; // it fails if most of the hot functions with probes have changed
};
