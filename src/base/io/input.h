// An input file. It is read, never mapped: a file that changes or shrinks cannot crash us.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// All zeros is a closed input. One input can open many files in turn, and reuses its memory.
struct input {
	const char *path; // borrowed
	uint64_t size;
	struct buffer head;   // the first bytes: all of a small file or a stream
	struct buffer window; // the bytes viewed last
	uint64_t window_offset;
	int fd;
	bool is_open;
	bool is_regular; // a regular file, so it can be opened and read again
};

// "-" is standard input.
struct pgokit_error *input_open(struct input *in, const char *path);

// Opens a copy of `bytes`; `path` is only for messages.
struct pgokit_error *input_open_bytes(struct input *in, const char *path, struct str bytes);

// Reads all of the file. The bytes last until the input is reopened or freed.
struct pgokit_error *input_contents(struct input *in, struct str *out);

// Opens the file, and reads all of it.
struct pgokit_error *input_read_file(struct input *in, const char *path, struct str *out);

// Returns the bytes from `offset` on that are in memory already. They last until the next view.
struct str input_at_hand(const struct input *in, uint64_t offset);

// Copies a range that lies within `size`.
struct pgokit_error *input_read(struct input *in, uint64_t offset, size_t len, void *out);

// Like input_read(), but points `*out` into the input's own memory. The bytes are valid until the
// next view. A small view reads ahead, so that the next one may need no system call.
struct pgokit_error *input_view(struct input *in, uint64_t offset, size_t len, struct str *out);

// Points the cursor `at` to a new view that starts at `offset`. The view has at least `len` bytes,
// unless that would take it past `end`. Reading a large file through such windows keeps each piece
// in the processor's cache while it is parsed.
struct pgokit_error *input_window(struct input *in, uint64_t offset, uint64_t len, uint64_t end,
                                  struct cursor *at);

// Moves the window to the cursor's position if fewer than `len` bytes are left in it.
static inline struct pgokit_error *input_slide(struct input *in, uint64_t len, uint64_t end,
                                               struct cursor *at)
{
	return len <= cursor_left(at) ? NULL : input_window(in, cursor_offset(at), len, end, at);
}

// Closes the descriptor and discards the contents, but keeps the memory for the next file.
void input_close(struct input *in);

void input_free(struct input *in);
