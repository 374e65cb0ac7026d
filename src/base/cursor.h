// A checked reader of binary data. Its errors name the file, the section and the offset.
#pragma once

#include "base/error.h"
#include "base/numbers.h"
#include "base/str.h"

struct cursor {
	const uint8_t *start, *next, *end;
	uint64_t start_offset; // where `start` is in the file
	const char *path;
	const char *section; // what is being read now; readers update it as they go
	bool big_endian;
};

static inline struct cursor cursor_new(struct str bytes, const char *path, const char *section)
{
	const uint8_t *start = (const uint8_t *)bytes.data;

	return (struct cursor){ start, start, start + bytes.len, 0, path, section, false };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->next);
}

static inline uint64_t cursor_offset(const struct cursor *in)
{
	return in->start_offset + (uint64_t)(in->next - in->start);
}

// "PATH: SECTION at offset N: ...", with the code ERROR_INVALID.
struct pgokit_error *cursor_error(const struct cursor *in, const char *format, ...) PRINTF_LIKE(2)
__attribute__((returns_nonnull, cold));

struct pgokit_error *error_truncated(const char *path, const char *section, uint64_t offset,
                                     uint64_t expected, uint64_t found)
	__attribute__((returns_nonnull, cold));

struct pgokit_error *error_truncated_before(const char *path, const char *section, uint64_t offset,
                                            uint64_t end) __attribute__((returns_nonnull, cold));

// Fails unless `size` bytes are left.
static inline struct pgokit_error *cursor_need(const struct cursor *in, uint64_t size)
{
	if (size <= cursor_left(in))
		return NULL;
	return error_truncated(in->path, in->section, cursor_offset(in), size, cursor_left(in));
}

// Fails unless `count` items of at least `item_size` bytes fit. Call it before allocating them.
static inline struct pgokit_error *cursor_need_items(const struct cursor *in, uint64_t count,
                                                     size_t item_size)
{
	return cursor_need(in, saturating_multiply(count, item_size));
}

static inline struct pgokit_error *cursor_skip(struct cursor *in, uint64_t size)
{
	struct pgokit_error *err = cursor_need(in, size);

	if (!err)
		in->next += size;
	return err;
}

static inline struct pgokit_error *cursor_bytes(struct cursor *in, uint64_t size, struct str *out)
{
	*out = (struct str){ (const char *)in->next, (size_t)size };
	return cursor_skip(in, size);
}

// These four functions set `*out` to 0 on failure.
static inline struct pgokit_error *cursor_u8(struct cursor *in, uint8_t *out)
{
	*out = cursor_left(in) >= sizeof(*out) ? *in->next : 0;
	return cursor_skip(in, sizeof(*out));
}

static inline struct pgokit_error *cursor_u16(struct cursor *in, uint16_t *out)
{
	*out = cursor_left(in) >= sizeof(*out) ? load_u16(in->next, in->big_endian) : 0;
	return cursor_skip(in, sizeof(*out));
}

static inline struct pgokit_error *cursor_u32(struct cursor *in, uint32_t *out)
{
	*out = cursor_left(in) >= sizeof(*out) ? load_u32(in->next, in->big_endian) : 0;
	return cursor_skip(in, sizeof(*out));
}

static inline struct pgokit_error *cursor_u64(struct cursor *in, uint64_t *out)
{
	*out = cursor_left(in) >= sizeof(*out) ? load_u64(in->next, in->big_endian) : 0;
	return cursor_skip(in, sizeof(*out));
}

struct pgokit_error *cursor_long_leb(struct cursor *in, uint64_t *out);

// ULEB128.
static inline struct pgokit_error *cursor_leb(struct cursor *in, uint64_t *out)
{
	if (in->next == in->end || *in->next >= 0x80)
		return cursor_long_leb(in, out);
	*out = *in->next++;
	return NULL;
}

// SLEB128. The result is in two's complement, since every user adds it to an unsigned number.
struct pgokit_error *cursor_signed_leb(struct cursor *in, uint64_t *out);

// Reads a u64 count, and fails unless that many items fit in what is left.
static inline struct pgokit_error *cursor_count(struct cursor *in, size_t item_size, size_t *out)
{
	uint64_t count;
	struct pgokit_error *err = cursor_u64(in, &count);

	*out = (size_t)count;
	return err ? err : cursor_need_items(in, count, item_size);
}

struct pgokit_error *cursor_u64s(struct cursor *in, uint64_t *values, size_t len);

// Splits off the next `size` bytes as a cursor of their own.
static inline struct pgokit_error *cursor_slice(struct cursor *in, uint64_t size,
                                                struct cursor *out)
{
	const uint8_t *first = in->next;
	struct pgokit_error *err = cursor_skip(in, size);

	// The cursor is copied field by field, because a wide load would stall on the store to
	// `next` that has just been made (a store-forwarding failure).
	*out = (struct cursor){ in->start, first,       in->next,      in->start_offset,
		                in->path,  in->section, in->big_endian };
	return err;
}

// Moves to a file offset, where `section` begins.
struct pgokit_error *cursor_seek(struct cursor *in, uint64_t offset, const char *section);
