// Commands that need large libraries live in programs of their own, beside pgokit.
#pragma once

#include "base/error.h"

struct companion {
	const char *program;
	const char *loads; // the libraries that running it takes
	const char *needs; // what building it takes
};

// Becomes `program COMMAND ARGV...`, and so returns only on failure.
struct pgokit_error *hand_over(const struct companion *companion, const char *command, int argc,
                               char **argv);
