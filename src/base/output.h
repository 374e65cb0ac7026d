// Writing a whole output file.
#pragma once

#include "base/buffer.h"

// Replaces `path` atomically, or fails and leaves it alone. A link is followed, and an existing
// file keeps its permissions. "-" (standard output), devices and pipes are written directly.
struct pgokit_error *output_write(const char *path, const struct buffer *contents);

// Whether both name one regular file, or one that is yet to be written. Either may be NULL.
bool output_is_same_file(const char *a, const char *b);

// Fails if writing `output`, which may be NULL, would destroy `input`.
struct pgokit_error *output_check_spares(const char *output, const char *input);

// Whether `path` is named like the temporary file that output_write() leaves when killed.
bool output_is_temporary(const char *path);
