#include "base/str.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/numbers.h"

int str_compare(struct str a, struct str b)
{
	size_t common = a.len < b.len ? a.len : b.len;
	int order = common ? memcmp(a.data, b.data, common) : 0;

	return order ? order : COMPARE(a.len, b.len);
}

bool str_starts_with(struct str s, const char *prefix)
{
	size_t len = strlen(prefix);

	return s.len >= len && str_equal((struct str){ s.data, len }, str_from(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

bool str_contains(struct str s, const char *part)
{
	return !*part || (s.len && memmem(s.data, s.len, part, strlen(part)));
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

struct str str_trim_end(struct str s)
{
	while (s.len && is_blank(s.data[s.len - 1]))
		s.len--;
	return s;
}

struct str str_trim(struct str s)
{
	while (s.len && is_blank(s.data[0]))
		s = str_skip(s, 1);
	return str_trim_end(s);
}

static bool split_at(struct str s, size_t index, struct str *before, struct str *after)
{
	*before = (struct str){ s.data, index };
	*after = index < s.len ? str_skip(s, index + 1) : (struct str){ "", 0 };
	return index < s.len;
}

bool str_split(struct str s, char separator, struct str *before, struct str *after)
{
	const char *found = s.len ? memchr(s.data, separator, s.len) : NULL;

	return split_at(s, found ? (size_t)(found - s.data) : s.len, before, after);
}

bool str_split_last(struct str s, char separator, struct str *before, struct str *after)
{
	const char *found = s.len ? memrchr(s.data, separator, s.len) : NULL;

	return split_at(s, found ? (size_t)(found - s.data) : s.len, before, after);
}

static unsigned take_base_prefix(struct str *s)
{
	if (s->len < 2 || s->data[0] != '0')
		return 10;
	int letter = s->data[1] | 0x20;
	if (letter != 'x' && letter != 'b' && letter != 'o')
		return 8;
	*s = str_skip(*s, 2);
	if (letter == 'x')
		return 16;
	return letter == 'b' ? 2 : 8;
}

static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	int lower = c | 0x20;
	return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

bool str_to_u64(struct str s, unsigned base, uint64_t *out)
{
	uint64_t value = 0;

	if (!base)
		base = take_base_prefix(&s);
	if (!s.len)
		return false;
	for (size_t i = 0; i < s.len; i++) {
		unsigned digit = digit_value(s.data[i]);
		if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*out = value;
	return true;
}

size_t str_decode_utf8(struct str text, uint32_t *out)
{
	static const uint32_t min_code_point[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t code = (uint8_t)text.data[0];
	size_t len = code < 0x80 ? 1 : code < 0xc0 ? 0 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;

	if (!len || len > text.len || code >= 0xf8)
		return 0;
	if (len > 1)
		code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((text.data[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((uint8_t)text.data[i] & 0x3fU);
	}
	*out = code;
	// Overlong encodings, surrogates and code points beyond Unicode are invalid.
	return code < min_code_point[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)
	               ? 0
	               : len;
}

uint64_t str_hash(struct str s)
{
	return XXH3_64bits(s.data, s.len);
}
