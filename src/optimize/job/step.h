// The steps of a run. Each shows its progress, and has a log of its commands and their output.
#pragma once

#include "optimize/job/job.h"
#include "process/supervise.h"

// Empties the step's log.
struct pgokit_error *step_begin(struct job *job, const char *name, const char *title,
                                enum step_kind kind);
void step_end(struct job *job);

// Reports a step whose earlier result still holds, and keeps its log.
struct pgokit_error *step_reuse(struct job *job, const char *name, const char *title,
                                enum step_kind kind);

struct step *step_current(struct job *job);

// All zeros runs a command in the user's folder, with all its output in the log.
struct step_options {
	const char *folder;
	struct text_list environment;
	const char *input;  // a file; by default there is no input
	const char *output; // a file that takes standard output in place of the log
	enum leftovers leftovers;
	// The progress of a build is the number of its notes.
	const char *build_folder;
	size_t expected_files;
};

// `*status` is 126 or 127 if the program cannot be started, and the log then says why.
struct pgokit_error *step_run(struct job *job, const struct text_list *command,
                              const struct step_options *options, int *status);

// Like step_run(), but a status other than 0 gives step_failure().
struct pgokit_error *step_require(struct job *job, const struct text_list *command,
                                  const struct step_options *options, const char *fix);

// Names the stage, what happened, the last command, the end of the log and the fix.
struct pgokit_error *step_failure(struct job *job, const char *what, const char *fix)
	__attribute__((returns_nonnull));

// The same for a command that has ended with this status.
struct pgokit_error *step_status_failure(struct job *job, int status, const char *fix);

// "exited with status 2", or "was ended by a signal: ...".
const char *step_describe_status(struct job *job, int status);

// Reads the log, or gives "" if it cannot.
const char *step_read_log(struct job *job);

// Repeats the warnings that pgokit's own commands have left in the log.
void step_pass_warnings_on(struct job *job);

// Runs a quick question, outside any step, and returns its standard output; NULL if it fails.
const char *job_ask(struct job *job, const struct text_list *command, const char *folder);

#define JOB_ASK(job, folder, ...)                                                                  \
	job_ask(job,                                                                               \
	        &(struct text_list){ (const char *[]){ __VA_ARGS__ },                              \
	                             ARRAY_LEN(((const char *[]){ __VA_ARGS__ })), 0 },            \
	        folder)
