// What a clang command line would do, as `clang -###` tells it.
//
// Asking spares the launcher from parsing clang's options, response files and configuration files.
#pragma once

#include "base/buffer.h"
#include "cli/common/options.h"

// All zeros is an empty plan.
struct plan {
	int status;                     // of the driver; not 0 if it rejects the command line
	unsigned release;               // 0 if the compiler did not introduce itself as clang
	struct buffer transcript;       // all that it printed
	struct buffer messages;         // of that, what it would print in a real run too
	VECTOR(struct text_list) steps; // the programs that it would run, with their arguments
	struct arena arena;
};

// The steps put their temporary files in `folder`.
struct pgokit_error *plan_make(const struct text_list *command, const char *folder,
                               struct plan *out);

// Has the driver write the files that it would write itself, which a dry run leaves out.
struct pgokit_error *plan_write_driver_files(const struct text_list *command, const char *folder);

void plan_free(struct plan *plan);

// The index of the last word that is `word`, or that starts with it if it ends in "=". 0 if none.
size_t step_find(const struct text_list *step, const char *word);

// The word after the last `option`, or NULL.
const char *step_value(const struct text_list *step, const char *option);
