// The warnings and failures of a merge's inputs. They are collected and then reported in input
// order, so that the messages do not depend on the threads.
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

// Several threads may add notes at once.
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

// Reports the warnings. If the failures are fatal under `mode`, it returns an error that has a line
// for each failed input, and the error code of the first.
struct pgokit_error *notes_report(struct notes *notes, size_t input_count, enum failure_mode mode,
                                  const struct warnings *warnings);

void notes_free(struct notes *notes);
