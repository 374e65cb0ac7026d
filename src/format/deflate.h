// zlib streams inside profiles.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/io/input.h"

// Reads `packed_size` bytes and appends the `plain_size` bytes that they must inflate to.
struct pgokit_error *deflate_read(struct cursor *in, uint64_t packed_size, uint64_t plain_size,
                                  struct buffer *out);

// A stream that is inflated piece by piece. All zeros is one with nothing left.
struct deflate_stream {
	struct z_stream_s *zlib;
	struct cursor start;
	uint64_t plain_size, plain_left;
	// The part of a file that zlib has yet to see, if the stream is not in memory.
	struct input *input;
	uint64_t packed_next, packed_left;
};

// Makes the checks of deflate_read(), but leaves `in` where it is.
struct pgokit_error *deflate_stream_open(struct deflate_stream *stream, const struct cursor *in,
                                         uint64_t packed_size, uint64_t plain_size);

// Opens a stream that starts in `input` at the cursor's offset, and must lie within the file. The
// compressed bytes are read piece by piece into the input's window, which nothing else may use
// until the stream has been read.
struct pgokit_error *deflate_stream_open_input(struct deflate_stream *stream, struct input *input,
                                               const struct cursor *at, uint64_t packed_size,
                                               uint64_t plain_size);

// Appends `size` bytes, or all that are left, which must be less than 4 GiB. The checksum is
// verified with the last of them.
struct pgokit_error *deflate_stream_read(struct deflate_stream *stream, uint64_t size,
                                         struct buffer *out);

void deflate_stream_free(struct deflate_stream *stream);

// Fails if the sizes suggest a decompression bomb. deflate_read() checks each stream by itself, so
// a caller that reads an unbounded number of streams must check their total sizes too.
struct pgokit_error *deflate_check_growth(const struct cursor *in, uint64_t packed_size,
                                          uint64_t plain_size);

// Appends the uncompressed size and the compressed size, each as ULEB128, and then the zlib stream.
void deflate_write(struct buffer *out, struct str plain);
