// What the compiler wrapper does in one build. Build systems can give it no arguments of its own,
// and may clear its environment, so it finds these in a file beside the folder of its links.
#pragma once

#include "optimize/store/scratch.h"

// These lie in a build's own folder.
#define LINKS_FOLDER "compilers"
#define NOTES_FOLDER "commands"

// The flags that make a build what it is.
struct build_flags {
	struct text_list compile, link;
	struct text_list environment; // NAME=VALUE, for rustc
	// These change warnings or serve the check, but leave the program as it is, so a user's own
	// build does not need them.
	struct text_list diagnostics;
};

// The program behind a link. A link without a compiler takes one as its first argument.
struct shim {
	const char *name;
	const char *launcher, *compiler; // paths, or ""
};

struct wrapper_settings {
	struct text_list shims;  // three words for each
	struct text_list served; // the compilers that get `flags`
	struct build_flags flags;
	// The user's flags, for a makefile that would leave them out.
	struct text_list user_c, user_cxx, user_link;
	// These make __FILE__ and debug information name the user's files, and not their copies.
	struct text_list prefix_maps;
	// Changes that give the compiler the user's environment back.
	struct text_list restored;
	// While this is false, the wrapper only runs the compiler.
	bool is_active;
	bool notes_inputs;
	const char *source, *mirror, *work;
	const char *alias; // the spelling of the build's folder that the compiler gets, or ""
};

// Replaces any shim of the same name.
void shims_add(struct scratch *scratch, struct text_list *shims, struct shim shim);
size_t shims_count(const struct text_list *shims);
struct shim shims_get(const struct text_list *shims, size_t index);
bool shims_find(const struct text_list *shims, const char *name, struct shim *out);

struct pgokit_error *wrapper_settings_write(struct scratch *scratch, const char *build_folder,
                                            struct wrapper_settings *settings);
struct pgokit_error *wrapper_settings_read(struct scratch *scratch, const char *build_folder,
                                           struct wrapper_settings *out);
