// Examines a program's code for a profile, and finds the profile if only the build names it.
#pragma once

#include "explain/survey/parallel.h"
#include "profile/profile_set.h"

// Set the fields up to `workspace`, and zero the rest.
struct examination {
	const char *database;      // a compile_commands.json or its folder; may be NULL
	const char *cargo_project; // may be NULL
	bool is_cargo_built;       // `cargo_project` is the folder of a finished build's notes
	const struct text_list *cargo_arguments;
	const struct text_list *files; // of IR, or binaries
	bool prepares_ir;
	enum opt_level level; // for preparing the IR
	bool wants_marks;
	unsigned process_count;
	bool (*cc_takes_value)(struct str name); // see explain/build/launchers.h
	struct workspace workspace;

	struct compile_commands commands;
	struct cargo_build cargo;
	struct code units; // those of the build, without functions
};

// Reads the database, and builds the Cargo project.
struct pgokit_error *examination_start(struct examination *examination);

// Appends the paths that the build gives the compiler, which last as long as the examination. There
// may be none. It is an error if different files name different profiles.
struct pgokit_error *examination_find_profiles(struct examination *examination,
                                               struct text_list *out);

// `profiles` must have either counters or samples.
struct pgokit_error *examination_survey(const struct examination *examination,
                                        const struct profile_set *profiles, struct code *out);

void examination_free(struct examination *examination);
