// How a project is built: its build system, and the user's choices for that.
#pragma once

#include "optimize/job/job.h"

struct system_traits {
	const char *name;
	// Its builds can keep out of the source tree, and so may share one.
	bool builds_apart;
	// It knows which headers each object depends on.
	bool tracks_headers;
};

extern const struct system_traits system_traits[SYSTEM_COUNT];

struct project {
	enum build_system system;
	const char *below; // where the project lies in the job's source tree; mostly ""
	struct text_list configure_arguments, build_arguments;
	const char *cargo_profile;

	struct text_list shims;
	struct text_list compiler_variables; // CC and CXX, if the user chose them, as links' names
	// A hash of all but the sources that decides what the baseline is.
	uint64_t recipe;
};

// Recognises the build system. For a member of a Cargo workspace, the job's source becomes the
// whole workspace, so call this before job_open().
struct pgokit_error *project_recognise(struct job *job, struct project *out);

// Takes in the user's arguments, compilers and environment.
struct pgokit_error *project_prepare(struct job *job, struct project *project);

// Whether a build file or script of the project has one of these words. The list is reordered.
bool project_mentions_any(struct job *job, struct text_list *words);

// Whether a file of this name may steer a build.
bool is_build_file(const char *path);
