// Passes the signals that pgokit gets on to the recorded command, unless it has them already.
//
// A signal does not say whether it was sent to one process, or to a whole process group or cgroup.
// So pgokit keeps witnesses: idle children that nobody addresses by themselves. A signal that
// reaches the one in pgokit's process group was sent to that group at least. One that reaches the
// other, in a group of its own, was sent to every process.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

struct witness {
	pid_t pid;
	int socket;
};

// All zeros is a closed relay.
struct relay {
	struct witness inside, outside;
};

// The signals to pass on must be blocked already, and must stay so.
struct pgokit_error *relay_open(struct relay *relay);

// Call this after taking the signal.
void relay_pass_on(const struct relay *relay, const siginfo_t *signal, pid_t command);

void relay_close(struct relay *relay);
