// Running a command that may start a whole tree of processes, as a build or a benchmark does.
#pragma once

#include "process/process.h"

// What becomes of the processes that outlive the command.
enum leftovers {
	LEFTOVERS_KEPT,  // They may be servers that others use, such as a compiler cache's.
	LEFTOVERS_ENDED, // They get a few seconds to finish, then SIGTERM, and at last SIGKILL.
};

struct supervision {
	enum leftovers leftovers;
	// If this is set, it is called a few times a second while the command runs.
	void (*tick)(void *context, double seconds);
	void *context;
	double tick_seconds; // the time between those calls, if it is not 0
};

struct run_outcome {
	int status;
	double seconds, cpu_seconds; // until the command itself ended
	size_t ended_leftovers;      // how many had to be sent a signal
};

// Like process_run(). If a stop signal comes, all descendants are ended, also those that ignore it
// or have left the process group, and the result is an error. The caller catches those signals.
//
// This process adopts the command's orphans, and reaps every child that ends meanwhile. So the
// caller must have no other child whose status it wants, and no other thread. `options` and
// `supervision` may be NULL.
struct pgokit_error *process_supervise(const struct text_list *command,
                                       const struct process_options *options,
                                       const struct supervision *supervision,
                                       struct run_outcome *out);

// Ends the leftovers that were kept. This is for a stop signal that comes between two commands.
void process_end_leftovers(void);
