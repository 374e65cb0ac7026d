// How work that runs other programs reaches the user. Such work has more to show than warnings: the
// output of a compiler, errors that stop only one of several jobs, and progress.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct console {
	const struct warnings *warnings;

	// Shows the text as it is, on standard error.
	void (*show_text)(struct str text);

	// Shows and frees the error, if there is one, and returns the exit status: 0 or 1.
	int (*show_error)(struct pgokit_error *err);

	// For example, "Examined 3 of 900 files".
	void (*show_progress)(const char *verb, size_t done, size_t total);
};
