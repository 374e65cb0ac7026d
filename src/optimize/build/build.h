// Making one build of the project in a folder of its own, unless an earlier one still holds.
#pragma once

#include "optimize/build/systems.h"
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

// The baseline comes first. It always compiles a copy, and shows how the project behaves.
struct pgokit_error *build_baseline(struct builder *builder);

struct pgokit_error *build_make(struct builder *builder, const struct build_plan *plan,
                                struct build *out);

// The path that stands for a build's folder in the commands of all builds but the baseline.
const char *build_alias(struct job *job);

// Points that path at this build.
struct pgokit_error *build_select(struct job *job, const struct build *build);

// The top of the tree that the builds after the baseline compile, if they share one.
const char *build_shared_sources(const struct builder *builder);

// The flags that make __FILE__ and debug information name the user's files.
struct text_list build_prefix_maps(struct job *job, const struct build *build);

// The folder that the mirror of a copy stands for.
const char *build_mirrored_folder(struct job *job);

// Deletes the earlier results that this run has no use for. Call it once they have been replaced.
struct pgokit_error *build_remove_unused(struct builder *builder);
