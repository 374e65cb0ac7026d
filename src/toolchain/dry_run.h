// What a clang command line would do, as `clang -###` tells it.
//
// Asking the driver spares us from parsing clang's options, response files and configuration files.
#pragma once

#include "base/memory.h"
#include "toolchain/clang_job.h"
#include "toolchain/compiler.h"

// All zeros is an empty one.
struct dry_run {
	int status;               // of the driver; not 0 if it rejects the command line
	unsigned release;         // 0 if the compiler did not introduce itself as clang
	struct buffer transcript; // all that the driver printed
	struct buffer messages;   // the part of the transcript that a real run would print too
	VECTOR(struct text_list) jobs;
	struct arena arena;
};

// The jobs will put their temporary files in the workspace.
struct pgokit_error *dry_run_make(const struct text_list *command,
                                  const struct workspace *workspace, struct dry_run *out);

// The driver, not a job, writes the files for -MJ and -gen-cdb-fragment-path, and -### skips them.
// This runs the driver with -fdriver-only to write them.
struct pgokit_error *dry_run_write_driver_files(const struct text_list *command,
                                                const struct workspace *workspace);

void dry_run_free(struct dry_run *dry_run);
