// Passes the signals that pgokit gets on to the recorded command, unless it has them already.
//
// A signal does not say whether it was sent to one process, or to a whole process group or cgroup.
// So pgokit keeps a witness: an idle child that nobody addresses by itself. A signal that reaches
// the witness too was sent to all, the command included.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// All zeros is a closed relay.
struct relay {
	pid_t witness;
	int socket;
};

// The signals to pass on must be blocked already, and must stay so.
struct pgokit_error *relay_open(struct relay *relay);

// Call this after taking the signal `number`.
void relay_pass_on(const struct relay *relay, int number, pid_t command);

void relay_close(struct relay *relay);
