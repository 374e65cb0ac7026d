// The wrapper notes each command that a build really runs, whatever the build system. Each has a
// file, so that parallel jobs need no lock, and a command that is run again replaces its note.
#pragma once

#include "base/memory.h"
#include "optimize/store/scratch.h"

enum note_kind {
	NOTE_COMPILE, // It may link as well.
	NOTE_LINK,
	NOTE_CRATE,
	NOTE_RUSTFLAGS, // The words are rustc and the user's flags, wherever Cargo got them.
	NOTE_KIND_COUNT,
};

struct note {
	enum note_kind kind;
	const char *folder;
	struct text_list words; // without launchers and response files
	bool was_given_level;   // The build chose no optimisation level, so the wrapper did.
};

struct notes {
	struct note *items; // in the scratch memory
	size_t len;
};

// Commands with the same `identity` share a file.
struct pgokit_error *note_write(struct scratch *scratch, const char *build_folder,
                                uint64_t identity, struct note *note);

struct pgokit_error *notes_read(struct scratch *scratch, const char *build_folder,
                                struct notes *out);

// How many files or crates have been compiled so far.
size_t notes_count_compiled(const char *build_folder);
