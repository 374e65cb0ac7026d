#include "format/yaml_writer.h"

#include <strings.h>

#include "base/memory.h"

enum {
	KEY_WIDTH = 16,
	WRAP_COLUMN = 80,
};

void yaml_write_key(struct buffer *out, const char *lead, const char *key)
{
	size_t len = strlen(key);

	buffer_text(out, lead);
	buffer_text(out, key);
	buffer_char(out, ':');
	buffer_fill(out, ' ', len < KEY_WIDTH ? KEY_WIDTH - len : 1);
}

void yaml_write_number(struct buffer *out, const char *lead, const char *key, uint64_t value)
{
	yaml_write_key(out, lead, key);
	buffer_decimal(out, value);
	buffer_char(out, '\n');
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.';
}

// Whether `text` can be written without quotes. This is stricter than LLVM, because YAML 1.1
// readers interpret more strings as numbers, dates and booleans than LLVM does.
static bool can_be_plain(struct str text)
{
	static const char *const reserved[] = { "true", "false", "yes",  "no",   "on",  "off",
		                                "y",    "n",     "null", ".inf", ".nan" };

	if (!text.len || !is_word_character(text.data[0]) || is_digit(text.data[0]) ||
	    text.data[text.len - 1] == ' ')
		return false;
	if (text.data[0] == '.' && text.len > 1 && (is_digit(text.data[1]) || text.data[1] == '_'))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(reserved); i++)
		if (text.len == strlen(reserved[i]) &&
		    strncasecmp(text.data, reserved[i], text.len) == 0)
			return false;
	for (size_t i = 0; i < text.len; i++)
		if (!is_word_character(text.data[i]) && !strchr("-^, ", text.data[i]))
			return false;
	return true;
}

static bool write_double_quoted(struct buffer *out, struct str text)
{
	bool is_utf8 = true;

	buffer_char(out, '"');
	while (text.len) {
		uint32_t code = 0;
		size_t len = str_decode_utf8(text, &code);
		if (!len) {
			is_utf8 = false;
			len = 1;
			buffer_printf(out, "\\x%02X", (uint8_t)text.data[0]);
		} else if (code == '"' || code == '\\') {
			buffer_printf(out, "\\%c", (char)code);
		} else if (code >= '\a' && code <= '\r') {
			buffer_printf(out, "\\%c", "abtnvfr"[code - '\a']);
		} else if (code < ' ' || (code >= 0x7f && code <= 0xa0)) {
			buffer_printf(out, "\\x%02X", code);
		} else if (code == 0x2028 || code == 0x2029 || code == 0xfeff || code == 0xfffe ||
		           code == 0xffff) {
			buffer_printf(out, "\\u%04X", code);
		} else {
			buffer_bytes(out, text.data, len);
		}
		text = str_skip(text, len);
	}
	buffer_char(out, '"');
	return is_utf8;
}

bool yaml_write_text(struct buffer *out, struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((uint8_t)text.data[i] < ' ' || (uint8_t)text.data[i] > '~')
			return write_double_quoted(out, text);
	if (can_be_plain(text)) {
		buffer_str(out, text);
		return true;
	}
	buffer_char(out, '\'');
	for (size_t i = 0; i < text.len; i++)
		buffer_fill(out, text.data[i], text.data[i] == '\'' ? 2 : 1);
	buffer_char(out, '\'');
	return true;
}

struct yaml_flow yaml_flow_open(struct buffer *out, char bracket)
{
	size_t line_start = out->len;

	while (line_start && out->data[line_start - 1] != '\n')
		line_start--;
	struct yaml_flow flow = { .line_start = line_start, .column = out->len - line_start };
	buffer_char(out, bracket);
	buffer_char(out, ' ');
	return flow;
}

void yaml_flow_item(struct buffer *out, struct yaml_flow *flow)
{
	if (flow->has_items)
		buffer_text(out, ", ");
	flow->has_items = true;
	if (out->len - flow->line_start > WRAP_COLUMN) {
		buffer_char(out, '\n');
		flow->line_start = out->len;
		buffer_fill(out, ' ', flow->column + 2);
	}
}
