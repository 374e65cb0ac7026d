// The crates of a Cargo build, read from the notes that rustc_wrapper.h leaves.
#pragma once

#include "base/memory.h"
#include "base/words.h"
#include "explain/build/profile_use.h"
#include "toolchain/level.h"

struct crate {
	const char *rustc;
	const char *source;            // the absolute path of its root file
	const char *folder;            // where its outputs are
	const char *stem;              // their name, without "lib" and without a suffix
	const char *program;           // the executable or shared library that it links, or NULL
	struct text_list dependencies; // their stems
	struct text_list modules;      // a file of unoptimised bitcode for each codegen unit
	struct profile_use use;
	enum opt_level level;
	// It runs only during the build: it is a build script, a macro, or a crate that only those
	// use.
	bool is_build_tool;
};

// All zeros is an empty list.
struct crates {
	struct crate *items;
	size_t len, capacity;
	struct arena arena;
};

struct pgokit_error *crates_read(const char *notes_folder, struct crates *out);

void crates_free(struct crates *crates);
