// The programs that a build puts in front of its compiler: caches such as ccache, and `pgokit cc`.
#pragma once

#include "toolchain/compile_commands.h"

// A compile command without its launchers. Set `cc_takes_value`, and zero the rest.
struct launched_command {
	// Whether the option of `pgokit cc` with this name is followed by a value.
	bool (*cc_takes_value)(struct str name);

	struct text_list words; // from the compiler on, with response files expanded
	bool is_through_cc;
	struct text_list cc_profiles;
	bool cc_ignores_discriminators;
	struct arena arena;
};

// The working folder must be the command's.
struct pgokit_error *launchers_remove(const struct compile_command *command,
                                      struct launched_command *out);

void launched_command_free(struct launched_command *command);
