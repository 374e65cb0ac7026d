// merge --consume: adds the files of a folder to a total and deletes them, each exactly once.
#pragma once

#include "base/buffer.h"
#include "profile/merge.h"

struct consume_options {
	const char *folder, *total;
	// Consume a file that has stopped changing, even if a writer cannot be ruled out.
	bool assume_finished;
	// Merges the inputs, and writes the resulting profile to `out`. An input that fails is
	// skipped, and its error is stored at the same index of `errors`.
	struct pgokit_error *(*merge)(void *context, const struct merge_input *inputs, size_t count,
	                              struct pgokit_error **errors, struct buffer *out);
	void *context;
	const struct warnings *warnings;
};

struct consumer;

// Locks the folder against other consumers until consumer_close(). `options` is borrowed. The
// caller must ignore SIGIO, which the kernel sends if a program opens a file for writing while the
// consumer holds a lease on it.
struct pgokit_error *consumer_open(const struct consume_options *options, struct consumer **out);

// Consumes the files that are ready. An error loses no data, and the call may be repeated. Files
// that a later call might still consume get a warning only if `is_last` is set.
struct pgokit_error *consumer_run(struct consumer *consumer, bool is_last);

void consumer_close(struct consumer **consumer);
