#include "coverage/choose/rust_tokens.h"

#include <ctype.h>

#include "base/io/lines.h"

static char byte_at(struct str text, size_t index)
{
	return index < text.len ? text.data[index] : '\0';
}

// Returns the length of the blank or comment at the start of `text`. Block comments nest.
static size_t blank_length(struct str text)
{
	size_t len = 2;

	if (byte_at(text, 0) != '/' || (byte_at(text, 1) != '/' && byte_at(text, 1) != '*'))
		return isspace((unsigned char)byte_at(text, 0)) ? 1
		       : str_starts_with(text, BYTE_ORDER_MARK) ? 3
		                                                : 0;
	if (text.data[1] == '/') {
		const char *end = memchr(text.data, '\n', text.len);
		return end ? (size_t)(end - text.data) : text.len;
	}
	for (size_t depth = 1; depth && len < text.len; len++) {
		const bool opens = text.data[len] == '/' && byte_at(text, len + 1) == '*';
		const bool closes = text.data[len] == '*' && byte_at(text, len + 1) == '/';
		depth = depth + opens - closes;
		len += opens || closes;
	}
	return len;
}

static size_t quoted_length(struct str text)
{
	size_t len = 1;

	while (len < text.len && text.data[len] != text.data[0])
		len += 1U + (text.data[len] == '\\');
	return len + 1;
}

// A quote starts a character, as in '{' or '\'', or else a lifetime, as in 'a.
static size_t character_length(struct str text)
{
	uint32_t code;

	if (byte_at(text, 1) == '\\')
		return quoted_length(text);
	const size_t len = text.len > 1 ? str_decode_utf8(str_skip(text, 1), &code) : 0;
	return len && byte_at(text, 1 + len) == '\'' ? len + 2 : 1;
}

static size_t count_hashes(struct str text, size_t start, size_t limit)
{
	size_t count = 0;

	while (count < limit && byte_at(text, start + count) == '#')
		count++;
	return count;
}

static bool is_of_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

// A word, a raw word such as r#try, or a raw string such as r#"..."#.
static size_t word_length(struct str text)
{
	size_t len = str_starts_with(text, "r#") && is_of_word(byte_at(text, 2)) ? 2 : 0;

	while (is_of_word(byte_at(text, len)))
		len++;
	if (!len)
		return 1;
	const bool is_raw =
		text.data[len - 1] == 'r' && (len == 1 || (len == 2 && strchr("bc", text.data[0])));
	const size_t hashes = is_raw ? count_hashes(text, len, SIZE_MAX) : 0;
	if (!is_raw || byte_at(text, len + hashes) != '"')
		return len;
	for (len += hashes + 1; len < text.len; len++)
		if (text.data[len] == '"' && count_hashes(text, len + 1, hashes) == hashes)
			break;
	return len + 1 + hashes;
}

struct str rust_next_token(struct str *rest)
{
	for (size_t len; (len = blank_length(*rest));)
		*rest = str_skip(*rest, len);
	const char first = byte_at(*rest, 0);
	const size_t len = first == '"'    ? quoted_length(*rest)
	                   : first == '\'' ? character_length(*rest)
	                                   : word_length(*rest);
	const struct str token = { rest->data, len < rest->len ? len : rest->len };
	*rest = str_skip(*rest, token.len);
	return token;
}
