// zlib streams inside profiles.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// Reads `packed_size` bytes and appends the `plain_size` bytes that they must inflate to.
struct pgokit_error *deflate_read(struct cursor *in, uint64_t packed_size, uint64_t plain_size,
                                  struct buffer *out);

// Refuses a compression bomb. deflate_read() checks each stream; whoever reads any number of them
// checks their totals too.
struct pgokit_error *deflate_check_growth(const struct cursor *in, uint64_t packed_size,
                                          uint64_t plain_size);

// Appends the plain size and the packed size, each as LEB, then the stream.
void deflate_write(struct buffer *out, struct str plain);
