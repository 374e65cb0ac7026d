// Finding and loading the user's own libLLVM.
#pragma once

#include "base/error.h"
#include "ir/llvm/binding.h"
#include "ir/llvm/releases.h"

// The releases that would do, best first.
struct llvm_search {
	unsigned releases[NEWEST_RELEASE - LLVM_OLDEST_READER + 1];
	unsigned len, next;
	const char *compiler; // If this is set, its library is looked for beside it first.
};

// Only that release will do.
struct llvm_search llvm_search_exact(unsigned release, const char *compiler);

// Any release from `oldest` on will do. `preferred` comes first if it is one of those.
struct llvm_search llvm_search_from(unsigned oldest, unsigned preferred, const char *compiler);

// Loads the next of the releases that is installed, in place of the one in use. There must be no
// open module. If none is left, the error says what was looked for and what to install.
struct pgokit_error *llvm_load_next(struct llvm_search *search);

// Fails if the release is newer than pgokit. `kind` is the word before its number, such as "clang".
struct pgokit_error *llvm_check_known(const char *kind, unsigned release);
