// A compilation database: the compile_commands.json that CMake, Meson, Bear and `clang -MJ` write.
#pragma once

#include "base/words.h"

struct compile_command {
	const char *directory;  // where the command runs
	const char *file;       // as the entry spells it
	const char *source;     // the path by which we can reach that file
	struct text_list words; // in the arena
};

// All zeros is an empty one.
struct compile_commands {
	struct compile_command *items;
	size_t len, capacity;
	struct arena arena;
};

// `path` is the file, or the directory that has it.
struct pgokit_error *compile_commands_read(const char *path, struct compile_commands *out);

void compile_commands_free(struct compile_commands *commands);
