// Surveying many files at once. Each gets a process, since LLVM's options are global.
#pragma once

#include "explain/build/cargo.h"
#include "explain/survey/survey.h"
#include "toolchain/compile_commands.h"
#include "toolchain/compiler.h"

struct survey_request {
	const struct compile_commands *commands;
	const struct cargo_build *cargo;
	const struct text_list *files; // of IR, or binaries
	struct survey_origin origin;   // of the IR
	struct survey survey;          // what each process starts from
	unsigned process_count;        // how many run at a time
};

// The result, the warnings and the error are the same for any number of processes. The work
// ends early if a signal to stop is caught.
struct pgokit_error *survey_all(const struct survey_request *request,
                                const struct workspace *workspace, struct code *out);
