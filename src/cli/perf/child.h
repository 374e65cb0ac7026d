// Running other programs.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

// As shells give them.
enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL = 128,
};

// A command that is held back until it can be watched. All zeros is none.
struct child {
	pid_t pid;
	int socket; // to the child, until it has been released
	const char *name;
};

// The file that a shell would run for `name`, to be freed; or NULL.
char *child_find_program(const char *name);

// `words` ends with NULL. The command gets the signal mask `mask`.
struct pgokit_error *child_prepare(struct child *child, char *const *words, const sigset_t *mask);

// Lets it call exec. If that fails, `*status` is what a shell would give.
struct pgokit_error *child_release(struct child *child, int *status);

// Whether it has ended. `*status` is then its exit status, or 128 plus the signal that ended it.
bool child_has_ended(struct child *child, bool waits, int *status);

// One that was never released ends without running the command.
void child_free(struct child *child);
