#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"

bool buffer_reserve(struct buffer *out, size_t extra)
{
	if (extra < out->capacity - out->len)
		return true;
	if (out->failed || extra > SIZE_MAX / 2 ||
	    !mem_grow((void *)&out->data, &out->capacity, out->len + extra + 1, 1))
		out->failed = true;
	return !out->failed;
}

void buffer_bytes(struct buffer *out, const void *bytes, size_t size)
{
	char *space = buffer_extend(out, size);

	if (space && size)
		memcpy(space, bytes, size);
}

void buffer_move(struct buffer *out, struct buffer *from)
{
	out->failed |= from->failed;
	if (out->drain && !out->len) {
		const struct buffer spare = { .data = out->data, .capacity = out->capacity };
		out->data = from->data;
		out->len = from->len;
		out->capacity = from->capacity;
		*from = spare;
	} else {
		buffer_str(out, buffer_contents(from));
		from->len = 0;
	}
	buffer_checkpoint(out);
}

void buffer_fill(struct buffer *out, char byte, size_t count)
{
	char *space = buffer_extend(out, count);

	if (space)
		memset(space, byte, count);
}

void buffer_str(struct buffer *out, struct str text)
{
	buffer_bytes(out, text.data, text.len);
}

void buffer_text(struct buffer *out, const char *text)
{
	buffer_bytes(out, text, strlen(text));
}

void buffer_char(struct buffer *out, char c)
{
	buffer_bytes(out, &c, 1);
}

void buffer_decimal(struct buffer *out, uint64_t value)
{
	char digits[20];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char)('0' + value % 10);
	while (value /= 10);
	buffer_bytes(out, digits + start, sizeof(digits) - start);
}

void buffer_hex(struct buffer *out, struct str bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		buffer_printf(out, "%02x", (uint8_t)bytes.data[i]);
}

void buffer_printf(struct buffer *out, const char *format, ...)
{
	size_t needed = 128;

	while (buffer_reserve(out, needed)) {
		size_t room = out->capacity - out->len;
		va_list args;

		va_start(args, format);
		int len = vsnprintf(out->data + out->len, room, format, args);
		va_end(args);
		if (len < 0) {
			out->failed = true;
			return;
		}
		needed = (size_t)len;
		if (needed < room) {
			out->len += needed;
			return;
		}
	}
}

static void append_little_endian(struct buffer *out, uint64_t value, size_t size)
{
	char bytes[8];

	store_le64(bytes, value);
	buffer_bytes(out, bytes, size);
}

void buffer_u16(struct buffer *out, uint16_t value)
{
	append_little_endian(out, value, sizeof(value));
}

void buffer_u32(struct buffer *out, uint32_t value)
{
	append_little_endian(out, value, sizeof(value));
}

void buffer_u64(struct buffer *out, uint64_t value)
{
	append_little_endian(out, value, sizeof(value));
}

void buffer_leb(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_char(out, (char)(value | 0x80));
	buffer_char(out, (char)value);
}

void buffer_patch_u64(struct buffer *out, size_t offset, uint64_t value)
{
	if (!out->failed)
		store_le64(out->data + offset, value);
}

struct pgokit_error *buffer_error(const struct buffer *out)
{
	return out->failed ? error_no_memory() : NULL;
}

void buffer_free(struct buffer *out)
{
	free(out->data);
	*out = (struct buffer){ 0 };
}
