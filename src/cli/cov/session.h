// The steps that the commands of `pgokit cov` share: from the options to a summarized coverage, and
// from the output to the exit status.
#pragma once

#include "base/io/output_stream.h"
#include "cli/cov/shared_options.h"
#include "coverage/choose/files.h"
#include "coverage/choose/functions.h"

// Start from COV_SESSION_INIT.
struct cov_session {
	struct command_line line;
	// Set these before cov_session_load().
	bool is_show; // Functions may be chosen, and no other files stand in for named ones.
	bool needs_demangling; // The output has names for people.

	struct load_options loading;
	struct file_choice files;
	struct function_choice functions;
	bool was_given_sources, has_named_files;
	struct coverage coverage;
	struct output_stream output;
};

#define COV_SESSION_INIT { .coverage = COVERAGE_INIT, .output = OUTPUT_STREAM("-") }

// Sets `line.is_answered` if the options only asked for a list of the inputs.
struct pgokit_error *cov_session_load(struct cov_session *session);

// Ends the output, unless `err` is set, and exits if a threshold is not met.
struct pgokit_error *cov_session_finish(struct cov_session *session, struct pgokit_error *err);

void cov_session_free(struct cov_session *session);
