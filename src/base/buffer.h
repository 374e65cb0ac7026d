// A growable byte buffer for output. An append that runs out of memory sets `failed`, so a writer
// needs to check only once, at the end. All zeros is an empty buffer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/str.h"

// All zeros is an empty buffer.
struct buffer {
	char *data;
	size_t len, capacity;
	bool failed;
	uint64_t start; // where `data` begins in the output, if other bytes come before it
	// Passes the contents on and empties the buffer. It is set only if the buffer belongs to a
	// stream (io/output_stream.h).
	void (*drain)(struct buffer *out);
};

enum {
	BUFFER_DRAIN_SIZE = 256 << 10
};

// Tells the buffer that the bytes so far are final: the writer will not look at them again, and
// keeps no offset into them. A stream may then pass them on. An ordinary buffer keeps them.
static inline void buffer_checkpoint(struct buffer *out)
{
	if (out->drain && out->len >= BUFFER_DRAIN_SIZE)
		out->drain(out);
}

// Appends the bytes of `from`, which are final, and empties it. A stream takes them without a copy.
void buffer_move(struct buffer *out, struct buffer *from);

// Returns where in the output the next byte goes.
static inline uint64_t buffer_offset(const struct buffer *out)
{
	return out->start + out->len;
}

bool buffer_reserve(struct buffer *out, size_t extra);

// Appends `size` uninitialised bytes and returns them, or NULL when memory runs out.
static inline char *buffer_extend(struct buffer *out, size_t size)
{
	if (size >= out->capacity - out->len && !buffer_reserve(out, size))
		return NULL;
	out->len += size;
	return out->data + out->len - size;
}

void buffer_bytes(struct buffer *out, const void *bytes, size_t size);
void buffer_fill(struct buffer *out, char byte, size_t count);

// Text.
void buffer_str(struct buffer *out, struct str text);
void buffer_text(struct buffer *out, const char *text);
void buffer_char(struct buffer *out, char c);
void buffer_decimal(struct buffer *out, uint64_t value);
void buffer_hex(struct buffer *out, struct str bytes); // two lower-case digits each
void buffer_printf(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);

// Little-endian binary.
void buffer_u16(struct buffer *out, uint16_t value);
void buffer_u32(struct buffer *out, uint32_t value);
void buffer_u64(struct buffer *out, uint64_t value);
void buffer_leb(struct buffer *out, uint64_t value);
void buffer_patch_u64(struct buffer *out, size_t offset, uint64_t value);

static inline struct str buffer_contents(const struct buffer *out)
{
	return (struct str){ out->data ? out->data : "", out->len };
}

// Returns an error if any append has failed, and otherwise NULL.
struct pgokit_error *buffer_error(const struct buffer *out);

void buffer_free(struct buffer *out);
