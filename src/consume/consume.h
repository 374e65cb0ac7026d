// merge --consume: adds the files of a folder to a total and deletes them, each exactly once.
#pragma once

#include "base/buffer.h"
#include "profile/merge.h"

struct consume_options {
	const char *folder, *total;
	// Take a file that has stopped changing even where a writer cannot be ruled out.
	bool assume_finished;
	// Gives the bytes of the sum. An input that fails is skipped, and gets one of `errors`.
	struct pgokit_error *(*merge)(void *context, const struct merge_input *inputs, size_t count,
	                              struct pgokit_error **errors, struct buffer *out);
	void *context;
	const struct warnings *warnings;
};

struct consumer;

// Keeps other consumers out of the folder until it is closed. `options` is borrowed. The caller
// must ignore SIGIO, which comes if a program opens a file in the moment that we hold a lease on
// it.
struct pgokit_error *consumer_open(const struct consume_options *options, struct consumer **out);

// Consumes the files that are ready. After an error nothing is lost, and it may be called again.
// Only the last call warns of files that a later one might have taken.
struct pgokit_error *consumer_run(struct consumer *consumer, bool is_last);

void consumer_close(struct consumer **consumer);
