// The commands of each build system, and where it puts its programs.
#pragma once

#include "optimize/project/project.h"

struct build_place {
	const char *folder;  // the build's own
	const char *sources; // the top of the tree that it compiles: a copy, or the user's
};

struct build_command {
	struct text_list words; // empty if there is nothing to run
	const char *folder;
	struct text_list environment;
};

enum {
	MAX_CONFIGURE_COMMANDS = 2
};

struct build_commands {
	struct build_command configure[MAX_CONFIGURE_COMMANDS], build;
};

struct build_commands system_commands(struct job *job, const struct project *project,
                                      struct build_place place);

// The folder below which the compiler runs and the objects lie.
const char *system_objects_folder(struct job *job, const struct project *project,
                                  struct build_place place);

// What PROGRAMS_MARK stands for. Ask after the build.
const char *system_programs_folder(struct job *job, const struct project *project,
                                   struct build_place place);

// The folder that corresponds to the objects' in a build that the user makes in the usual way.
const char *system_usual_objects_folder(struct job *job, const struct project *project);

// The words that follow `cargo build`, apart from its folders.
struct text_list system_cargo_arguments(struct job *job, const struct project *project);
