// The compiler that a project turns out to use, and how it uses it.
#pragma once

#include "optimize/build/build.h"

enum family {
	FAMILY_CLANG,
	FAMILY_GCC,
	FAMILY_RUSTC,
	FAMILY_OTHER,
};

struct compiler {
	enum family family;
	unsigned release;           // for rustc, that of its LLVM
	const char *title;          // such as "clang 22"
	struct text_list paths;     // under which the build runs it; the first compiles most
	struct text_list rustflags; // the user's

	// What the baseline's commands show.
	bool has_lto, chooses_linker, has_fatal_warnings, was_given_level;
};

// A profile suits one compiler, so this takes the one that compiles most, and warns of the others.
struct pgokit_error *compiler_identify(struct builder *builder, struct compiler *out);
