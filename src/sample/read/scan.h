// Scanning helpers for the text format. A take_ function removes what it parses from the text. If
// it fails, it may already have removed part of the text.
#pragma once

#include "sample/model.h"

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline struct str skip_blanks(struct str s)
{
	while (s.len && is_blank(s.data[0]))
		s = str_skip(s, 1);
	return s;
}

static inline bool take_char(struct str *s, char c)
{
	if (!s->len || s->data[0] != c)
		return false;
	*s = str_skip(*s, 1);
	return true;
}

// The length of a number or of an indentation is unpredictable, so a loop over bytes would
// mispredict. Where at least eight bytes are left, they are examined as one little-endian word, a
// technique known as SWAR (SIMD within a register).
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// Returns how many bytes, in memory order, precede the first non-zero byte.
static inline size_t leading_zero_bytes(uint64_t word)
{
	return word ? (size_t)__builtin_ctzll(word) / 8 : sizeof(word);
}

static inline struct str skip_spaces(struct str s)
{
	for (size_t len = 8; len == 8 && s.len >= 8; s = str_skip(s, len))
		len = leading_zero_bytes(load_u64(s.data, false) ^ EACH_BYTE(' '));
	return s;
}

// Each byte of `word` holds a character minus '0'. The result is non-zero at the first that is not
// a digit, and zero before it: adding 0x76 sets the top bit of a byte that is above 9.
static inline uint64_t non_digits(uint64_t word)
{
	return (word | (word + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

// Converts the first `len` bytes of `word`, from 1 to 8, to a number. Each byte holds a digit's
// value. The shift pads the number with leading zeros, and each later step joins neighbouring
// groups of digits: 1 2 3 4 5 6 7 8 becomes 12 34 56 78, then 1234 5678, then 12345678.
static inline uint64_t combine_digits(uint64_t word, size_t len)
{
	word <<= 64 - 8 * len;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	return (word * 10000 + (word >> 32)) & 0xffffffff;
}

static inline __attribute__((always_inline)) bool take_number(struct str *s, uint64_t *out)
{
	uint64_t value = 0;
	size_t len = 0;

	if (s->len >= 8) {
		uint64_t word = load_u64(s->data, false) ^ EACH_BYTE('0');
		len = leading_zero_bytes(non_digits(word));
		if (!len)
			return false;
		value = combine_digits(word, len);
	}
	if (!len || len == 8) {
		while (len < s->len && is_digit(s->data[len]))
			value = value * 10 + (uint64_t)(s->data[len++] - '0');
		// Only 20 digits or more can have overflowed.
		if (!len || (len >= 20 && !str_to_u64((struct str){ s->data, len }, 10, out)))
			return false;
	}
	*s = str_skip(*s, len);
	*out = value;
	return true;
}

// Takes a number that is followed by a blank or the end of the text, and then the blanks. On
// failure, `*s` is unchanged.
static inline bool take_count(struct str *s, uint64_t *out)
{
	struct str rest = *s;

	if (!take_number(&rest, out) || (rest.len && !is_blank(rest.data[0])))
		return false;
	*s = skip_blanks(rest);
	return true;
}

static inline __attribute__((always_inline)) bool take_location(struct str *s,
                                                                struct sample_location *out)
{
	uint64_t line, discriminator = 0;

	if (!take_number(s, &line) || (take_char(s, '.') && !take_number(s, &discriminator)) ||
	    line > SAMPLE_MAX_LINE || discriminator > UINT32_MAX)
		return false;
	*out = (struct sample_location){ (uint32_t)line, (uint32_t)discriminator };
	return true;
}

// Removes ":NUM" from the end.
static inline bool take_last_number(struct str *s, uint64_t *out)
{
	size_t start = s->len;

	while (start && is_digit(s->data[start - 1]))
		start--;
	struct str digits = str_skip(*s, start);
	if (!start || s->data[start - 1] != ':' || !take_number(&digits, out))
		return false;
	s->len = start - 1;
	return true;
}

// A name that starts with a digit could be a mistyped count, unless it is an MD5.
static inline bool is_inlinee_name(struct str s)
{
	uint64_t hash;

	return s.len && (!is_digit(s.data[0]) || str_to_u64(s, 10, &hash));
}

#define VTABLES_WORD "vtables"

static inline bool starts_with_vtables(struct str s)
{
	size_t len = strlen(VTABLES_WORD);

	return s.len > len && memcmp(s.data, VTABLES_WORD, len) == 0 && is_blank(s.data[len]);
}
