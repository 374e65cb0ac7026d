// Surveying many files at once. Each gets a process, since LLVM's options are global.
#pragma once

#include "cli/apply/compile_commands.h"
#include "explain/survey/survey.h"

struct survey_request {
	const struct compile_commands *commands;
	const struct text_list *files; // of IR, or binaries
	struct survey_origin origin;   // of the IR
	struct survey survey;          // what each process starts from
	unsigned jobs;
};

// The result, the warnings and the error are the same for any number of jobs.
struct pgokit_error *survey_all(const struct survey_request *request, struct code *out);
