// What a change in the source tree means for a build that was made before it.
#pragma once

#include "optimize/project/project.h"
#include "optimize/wrapper/notes.h"

enum change {
	CHANGE_NONE,
	// Files are new, or are ones that builds seldom read, such as the training's input. Only
	// bringing the baseline up to date shows whether they matter.
	CHANGE_DOUBTFUL,
	CHANGE_SOURCES,   // The build system can be trusted to redo what depends on them.
	CHANGE_UNTRACKED, // It cannot, so the build must start afresh.
};

struct pgokit_error *changes_judge(struct job *job, const struct project *project,
                                   const struct tree_listing *before, enum change *out);

// Whether a file has changed that the baseline reads, though perhaps without a rule to say so. The
// training's input may be a table that a source includes as well.
struct pgokit_error *changes_reach_baseline(struct job *job, const struct tree_listing *before,
                                            const char *baseline_folder, bool *out);

// Whether the build ran Cargo, which alone knows what its crates read.
bool changes_need_cargo(const struct notes *notes);

// Whether compilers read files of this name.
bool is_code(const char *path);

// A hash of the files that compilers read.
uint64_t changes_hash_code(const struct job *job);

// The path of an existing file or folder that a word of a command names, perhaps after "=".
const char *command_word_path(struct job *job, const char *word);
