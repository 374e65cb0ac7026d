#include "format/json.h"

// The length of the UTF-8 sequence at the start of a NUL-terminated text, or 0 if it is malformed.
static size_t utf8_length(const unsigned char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t len = 0;

	while (len < 5 && (text[0] << len & 0x80))
		len++;
	if (len < 2 || len > 4)
		return len == 0;
	uint32_t code = text[0] & 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	return code < least[len] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : len;
}

void json_write_string(struct buffer *out, const char *text)
{
	buffer_char(out, '"');
	for (size_t len; *text; text += len ? len : 1) {
		len = utf8_length((const unsigned char *)text);
		if (!len)
			buffer_text(out, "\\ufffd");
		else if (*text == '"' || *text == '\\')
			buffer_printf(out, "\\%c", *text);
		else if ((unsigned char)*text < ' ')
			buffer_printf(out, "\\u%04x", *text);
		else
			buffer_bytes(out, text, len);
	}
	buffer_char(out, '"');
}
