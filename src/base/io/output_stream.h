// Writing an output piece by piece, for results that are too large to build in memory.
//
// A regular file gets the guarantees of output_write(): it changes only in output_stream_finish(),
// and then all at once. Until then the bytes wait in a file without a name, so neither an error nor
// a kill leaves anything behind. Standard output, devices and pipes receive the bytes as they come.
#pragma once

#include <stdio.h>

#include "base/buffer.h"

// Start with OUTPUT_STREAM(path), which opens nothing yet.
struct output_stream {
	// Writers append here, and call buffer_checkpoint() between items.
	struct buffer buffer;

	const char *path; // borrowed
	// If the output's folder cannot hold a file without a name, the bytes wait in memory rather
	// than in the temporary folder, which may be too small.
	bool avoids_other_disks;
	FILE *file;     // NULL until the first bytes leave the buffer
	bool is_direct; // `file` is the destination itself
	struct pgokit_error *err;
};

#define OUTPUT_STREAM(to) { .buffer.drain = output_stream_drain, .path = (to) }

// The buffer's hook; nothing else calls it.
void output_stream_drain(struct buffer *buffer);

// Writes the rest, and reports the first failure since the start.
struct pgokit_error *output_stream_finish(struct output_stream *stream);

// A regular file stays as it was unless the stream has been finished.
void output_stream_free(struct output_stream *stream);
