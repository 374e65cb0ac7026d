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
	bool is_regular; // so it could be opened and read again
};

// "-" is standard input.
struct pgokit_error *input_open(struct input *in, const char *path);

// Opens a copy of `bytes`; `path` is only for messages.
struct pgokit_error *input_open_bytes(struct input *in, const char *path, struct str bytes);

// Reads all of the file. The bytes last until the input is reopened or freed.
struct pgokit_error *input_contents(struct input *in, struct str *out);

// Copies a range that lies within `size`.
struct pgokit_error *input_read(struct input *in, uint64_t offset, size_t len, void *out);

// Like input_read(), but lends the bytes, until the next view. Small views read ahead.
struct pgokit_error *input_view(struct input *in, uint64_t offset, size_t len, struct str *out);

// Points `at` to a new view from `offset`: at least `len` bytes, but nothing from `end` on. Viewed
// so, piece by piece, a large file is still in the processor's cache when it is parsed.
struct pgokit_error *input_window(struct input *in, uint64_t offset, uint64_t len, uint64_t end,
                                  struct cursor *at);

// Moves the window on if it holds fewer than `len` more bytes.
static inline struct pgokit_error *input_slide(struct input *in, uint64_t len, uint64_t end,
                                               struct cursor *at)
{
	return len <= cursor_left(at) ? NULL : input_window(in, cursor_offset(at), len, end, at);
}

// Gives up the descriptor and the contents, and keeps the memory for the next file.
void input_close(struct input *in);

void input_free(struct input *in);
