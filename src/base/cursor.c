#include "base/cursor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct pgokit_error *cursor_error(const struct cursor *in, const char *format, ...)
{
	char detail[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	return error_new(ERROR_INVALID, "%s: %s at offset %" PRIu64 ": %s", in->path, in->section,
	                 cursor_offset(in), detail);
}

struct pgokit_error *error_truncated(const char *path, const char *section, uint64_t offset,
                                     uint64_t expected, uint64_t found)
{
	return error_new(ERROR_TRUNCATED,
	                 "%s: truncated %s at offset %" PRIu64 ": expected %" PRIu64
	                 " bytes, found %" PRIu64,
	                 path, section, offset, expected, found);
}

struct pgokit_error *error_truncated_before(const char *path, const char *section, uint64_t offset,
                                            uint64_t end)
{
	return error_new(ERROR_TRUNCATED,
	                 "%s: truncated before the %s: expected at least %" PRIu64
	                 " bytes, found %" PRIu64,
	                 path, section, offset, end);
}

struct pgokit_error *cursor_long_leb(struct cursor *in, uint64_t *out)
{
	uint64_t value = 0;

	*out = 0;
	for (size_t i = 0; i < cursor_left(in); i++) {
		uint8_t byte = in->next[i];
		if (i == 9 && byte > 1)
			return cursor_error(in, "a number does not fit in 64 bits");
		value |= (uint64_t)(byte & 0x7f) << 7 * i;
		if (byte < 0x80) {
			in->next += i + 1;
			*out = value;
			return NULL;
		}
	}
	return cursor_need(in, cursor_left(in) + 1);
}

struct pgokit_error *cursor_signed_leb(struct cursor *in, uint64_t *out)
{
	const uint8_t continues = 0x80, sign = 0x40;
	uint8_t byte = continues;
	unsigned shift = 0;

	for (*out = 0; byte & continues; shift += 7) {
		struct pgokit_error *err = cursor_u8(in, &byte);
		if (err || shift > 63)
			return err ? err : cursor_error(in, "a number exceeds 64 bits");
		*out |= (uint64_t)(byte & ~continues) << shift;
	}
	if (shift < 64 && (byte & sign))
		*out |= UINT64_MAX << shift;
	return NULL;
}

struct pgokit_error *cursor_u64s(struct cursor *in, uint64_t *values, size_t len)
{
	struct pgokit_error *err;

	if ((err = cursor_need_items(in, len, sizeof(*values))))
		return err;
	if (len)
		memcpy(values, in->next, len * sizeof(*values));
	for (size_t i = 0; in->big_endian != HOST_IS_BIG_ENDIAN && i < len; i++)
		values[i] = __builtin_bswap64(values[i]);
	in->next += len * sizeof(*values);
	return NULL;
}

struct pgokit_error *cursor_seek(struct cursor *in, uint64_t offset, const char *section)
{
	uint64_t end = in->start_offset + (uint64_t)(in->end - in->start);

	if (offset < in->start_offset || offset > end)
		return error_truncated_before(in->path, section, offset, end);
	in->next = in->start + (offset - in->start_offset);
	in->section = section;
	return NULL;
}
