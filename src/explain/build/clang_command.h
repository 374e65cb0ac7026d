// What an entry of a compilation database really runs, and what it does with a profile.
#pragma once

#include "explain/build/launchers.h"
#include "explain/build/profile_use.h"
#include "toolchain/dry_run.h"

// Set `launched.cc_takes_value`, and zero the rest.
struct clang_command {
	struct launched_command launched;
	struct dry_run dry_run;

	// These fields are private to clang_command.c.
	const char *stand_in;
	struct profile_option {
		const char *path;      // in the last option that names a profile
		bool takes_folder;     // that option adds "default.profdata" to a folder
		const char *canceller; // the last option that cancels one
	} counters, samples;
};

// Asks the driver for the command's jobs. The working folder must be the command's. The profile
// that the command names need not exist, because the driver is given a stand-in for it.
struct pgokit_error *clang_command_resolve(const struct compile_command *command,
                                           const struct workspace *workspace,
                                           struct clang_command *out);

// Describes one of the command's compile jobs. `out` points into `command`. Returns false when
// memory runs out.
bool clang_command_use(struct clang_command *command, const struct text_list *job,
                       struct profile_use *out);

void clang_command_free(struct clang_command *command);
