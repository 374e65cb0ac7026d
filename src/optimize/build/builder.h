// A build of the project, the plan that it is made by, and what all builds of a run share.
#pragma once

#include "optimize/project/systems.h"
#include "optimize/store/stamp.h"
#include "optimize/wrapper/notes.h"
#include "optimize/wrapper/settings.h"

struct build {
	struct build_place place;
	const char *mirror; // holds the copy of the sources; NULL if the user's own are compiled
	const char *objects, *programs;
	struct notes notes;
	struct stamp stamp; // Its `products` change whenever its programs may have.
	bool is_reused;
};

struct build_plan {
	const char *name, *title;
	struct build_flags flags;
	struct text_list served; // the compilers that get the flags
	unsigned release;        // theirs
	struct text_list tools;  // see shims_install()
	struct text_list environment;
	const char *objects_option; // If this is set, it is a flag that takes the objects' folder.
	uint64_t other_inputs;      // a hash of whatever else should make it stale
	// The user may be using an earlier build of this name, which must then stay as it is.
	bool may_be_result;
};

// What all builds of a run share.
struct builder {
	struct job *job;
	struct project project;
	struct build baseline;
	// The build system could work apart, but this project does not let it.
	bool needs_copy;
	struct text_list used_folders;
};
