// Appending numbers to the large exports. A writer claims room for a whole row at once, and then
// writes through a plain pointer.
#pragma once

#include "base/buffer.h"

enum {
	MAX_ROW_SIZE = 256
};

// Returns room for MAX_ROW_SIZE bytes, or NULL when memory runs out. End it with row_end().
static inline char *row_start(struct buffer *out)
{
	return buffer_extend(out, MAX_ROW_SIZE);
}

static inline void row_end(struct buffer *out, const char *end)
{
	out->len = (size_t)(end - out->data);
}

// These return the end of what they wrote.
static inline char *put_text(char *at, const char *text)
{
	const size_t len = strlen(text);

	return (char *)memcpy(at, text, len) + len; // NOLINT(bugprone-not-null-terminated-result)
}

// The number, and then one more byte.
static inline char *put_number(char *at, uint64_t value, char after)
{
	size_t len = 1;

	// Most numbers are columns, kinds and small counts.
	if (value < 100) {
		len += value >= 10;
		at[0] = (char)('0' + value / 10);
		at[len - 1] = (char)('0' + value % 10);
	} else {
		len = 3;
		for (uint64_t rest = value; rest >= 1000; rest /= 10)
			len++;
		for (char *digit = at + len; digit != at; value /= 10)
			*--digit = (char)('0' + value % 10);
	}
	at[len] = after;
	return at + len + 1;
}
