// Starting programs, without a shell, and waiting for them.
//
// A status is always given as a shell gives it: the exit code, or one of the values below.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/console.h"
#include "base/words.h"
#include "process/temporary.h"

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL = 128, // plus the number of the signal that ended the process
};

// Where standard output or standard error goes. With neither field set, it is inherited.
struct process_output {
	const char *path;       // This file is created if it does not exist.
	bool append;            // The file keeps its contents. Otherwise it is emptied.
	struct buffer *capture; // The output is appended here once the process has ended.
};

// All zeros starts a program that inherits everything. Relative paths of streams are relative to
// our own working folder. A relative path of the program is relative to `folder`.
struct process_options {
	const char *folder;
	// Changes to the environment, ending with NULL. "NAME=VALUE" sets and "NAME" removes.
	const char *const *environment;
	const char *input; // a file
	// If both name the same path or buffer, they share it in the order of writing.
	struct process_output output, errors;
	const sigset_t *signal_mask;
	// If this is set, a death by signal is reported to it, unless the signal is SIGPIPE or we
	// were asked to stop.
	const struct console *console;
};

// Runs the command to its end. It is an error if the program cannot be started, and `*status` then
// says why. `options` may be NULL.
struct pgokit_error *process_run(const struct text_list *command,
                                 const struct process_options *options, int *status);

// Replaces this process with the command, and so returns only on failure.
struct pgokit_error *process_become(const struct text_list *command);

// The parts of process_run(), for a caller that must attach to the process before it runs.
// All zeros is no process.
struct child_process {
	pid_t pid;  // 0 once it has been waited for
	int socket; // to the child until it is released, and then -1
	const char *name;
	struct process_options options;
	struct memory_file captured_output, captured_errors;
};

// Creates the process, and holds it back before it calls exec.
struct pgokit_error *process_prepare(struct child_process *process, const struct text_list *command,
                                     const struct process_options *options);

// Lets it call exec. `*status` is set only if that fails.
struct pgokit_error *process_release(struct child_process *process, int *status);

// Does not wait, and leaves a stop under ptrace for the tracer to collect. Sets `*status` if true.
bool process_has_ended(struct child_process *process, int *status);

// Appends what the ended process wrote to the buffers that its options name.
struct pgokit_error *process_collect_output(const struct child_process *process);

// Turns what waitpid() reports into a status.
int process_status(int wait_result);

// A process that was never released ends without running the command.
void process_free(struct child_process *process);

// Calls `run` in a copy of this process, whose exit code it returns. `name` is for messages.
struct pgokit_error *process_run_function(const char *name, int (*run)(void *context),
                                          void *context, const struct console *console,
                                          int *status);

// These are process_run_function() split into starting and waiting, so that several children can
// run at once. A stop signal that comes during the wait is forwarded to `watched`, unless that is
// 0.
struct pgokit_error *process_start_function(const char *name, int (*run)(void *context),
                                            void *context, pid_t *child);
struct pgokit_error *process_wait_any(pid_t watched, pid_t *child, int *status);
