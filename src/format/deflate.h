// zlib streams inside profiles.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// Reads `packed_size` bytes and appends the `plain_size` bytes that they must inflate to.
struct pgokit_error *deflate_read(struct cursor *in, uint64_t packed_size, uint64_t plain_size,
                                  struct buffer *out);

// Fails if the sizes suggest a decompression bomb. deflate_read() checks each stream by itself, so
// a caller that reads an unbounded number of streams must check their total sizes too.
struct pgokit_error *deflate_check_growth(const struct cursor *in, uint64_t packed_size,
                                          uint64_t plain_size);

// Appends the uncompressed size and the compressed size, each as ULEB128, and then the zlib stream.
void deflate_write(struct buffer *out, struct str plain);
