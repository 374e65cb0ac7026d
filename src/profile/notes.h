// What happened to the inputs of a merge, held until it can be told in their order.
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/memory.h"

enum failure_mode {
	FAIL_IF_ANY,
	FAIL_IF_ALL,
	FAIL_NEVER,
};

struct note {
	size_t position, serial;
	char *message;
	const char *failed_path; // borrowed; NULL for a warning
	enum error_code code;
};

// Threads may add notes together.
struct notes {
	pthread_mutex_t lock;
	VECTOR(struct note) list;
	size_t failures;
	bool out_of_memory;
};

#define NOTES_INIT { .lock = PTHREAD_MUTEX_INITIALIZER }

void notes_add_warning(struct notes *notes, size_t position, const char *message);
void notes_add_failure(struct notes *notes, size_t position, const char *path,
                       const struct pgokit_error *err);

// Gives the warnings. The error, if `mode` makes one, has a line for each input that failed,
// and the code of the first.
struct pgokit_error *notes_report(struct notes *notes, size_t input_count, enum failure_mode mode,
                                  const struct warnings *warnings);

void notes_free(struct notes *notes);
