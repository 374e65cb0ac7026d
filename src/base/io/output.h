// Writing a whole output file.
#pragma once

#include "base/buffer.h"

// Writes "-" (standard output), devices and pipes directly, and the rest by output_write_regular().
struct pgokit_error *output_write(const char *path, const struct buffer *contents);

enum output_sharing {
	OUTPUT_UNLOCKED,
	// The caller keeps other writers out, so the temporary file can have a fixed name, and
	// output_delete_leftover() can find it after a kill.
	OUTPUT_LOCKED,
};

// Writes by output_replace() if that can be done, and by output_overwrite() if not.
struct pgokit_error *output_write_regular(const char *path, enum output_sharing sharing,
                                          struct str bytes);

// Replaces or creates a regular file atomically, by renaming a new one over it. A link is followed.
// An existing file keeps its owner, group, mode and access control list. If a rename cannot work or
// would lose those, `*is_replaced` is false. Then, as after an error, the file is as it was.
struct pgokit_error *output_replace(const char *path, enum output_sharing sharing, struct str bytes,
                                    bool *is_replaced);
void output_delete_leftover(const char *path);

// Whether the file is bind-mounted. False if the kernel is too old to tell.
bool output_is_mount_point(const char *path);

// Writes an existing regular file in place. Until it is whole it starts with a zero byte, which no
// format does, so that a kill cannot leave a plausible mixture of old and new bytes.
struct pgokit_error *output_overwrite(const char *path, struct str bytes);

// Whether a file's contents start so.
bool output_is_unfinished(struct str contents);

// Whether both name one regular file, or one that is yet to be written. Either may be NULL.
bool output_is_same_file(const char *a, const char *b);

// Fails if `path`, which may be NULL, could not be written. Call it before long work.
struct pgokit_error *output_check_writable(const char *path);

// Fails if writing `output`, which may be NULL, would destroy `input`.
struct pgokit_error *output_check_spares(const char *output, const char *input);

// Starts the name of the temporary file that output_replace() leaves when killed.
#define OUTPUT_TEMPORARY_PREFIX ".pgokit-tmp-"

bool output_is_temporary(const char *path);

// Writes all the bytes to a descriptor. Returns 0, or the errno value, which errno has too.
int output_write_all(int fd, struct str bytes);

// The rest serves output_stream.c.

// Opens standard output, a device or a pipe. For a regular or missing file, `*fd` is -1.
struct pgokit_error *output_open_direct(const char *path, int *fd);

// Creates a file without a name in the folder of `path`. Returns -1 where that is not possible.
int output_open_unnamed(const char *path);

// Like output_write_regular(), with the contents of an unnamed file that is not empty.
struct pgokit_error *output_write_from_unnamed(const char *path, int unnamed);

// The error for a failure to write `path`, or NULL if the errno value `failure` is 0.
struct pgokit_error *output_error(int failure, const char *path);
