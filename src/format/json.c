#include "format/json.h"

static void start_line(struct json_writer *json)
{
	buffer_char(json->out, '\n');
	buffer_fill(json->out, ' ', 2 * json->depth);
}

struct buffer *json_value(struct json_writer *json, const char *key)
{
	if (json->has_items)
		buffer_char(json->out, ',');
	if (json->depth && json->depth <= json->multiline_levels)
		start_line(json);
	else if (json->has_items && !json->is_compact)
		buffer_char(json->out, ' ');
	if (key) {
		buffer_char(json->out, '"');
		buffer_text(json->out, key);
		buffer_text(json->out, json->is_compact ? "\":" : "\": ");
	}
	json->has_items = true;
	return json->out;
}

void json_begin(struct json_writer *json, const char *key, char bracket)
{
	buffer_char(json_value(json, key), bracket);
	json->depth++;
	json->has_items = false;
}

void json_end(struct json_writer *json, char bracket)
{
	json->depth--;
	if (json->has_items && json->depth < json->multiline_levels &&
	    !(json->depth && json->has_hugging_ends))
		start_line(json);
	buffer_char(json->out, bracket);
	json->has_items = true;
}

void json_number(struct json_writer *json, const char *key, uint64_t value)
{
	buffer_decimal(json_value(json, key), value);
}

void json_bool(struct json_writer *json, const char *key, bool value)
{
	buffer_text(json_value(json, key), value ? "true" : "false");
}

void json_null(struct json_writer *json, const char *key)
{
	buffer_text(json_value(json, key), "null");
}

// As signed numbers, the bytes beyond ASCII are below a space too.
#define NEEDS_CARE(bytes, also)                                                                    \
	(((bytes) < ' ') | ((bytes) == '"') | ((bytes) == '\\') | ((bytes) == (also)))

// Copies the ASCII text up to the first byte that may need an escape, and returns the rest.
static struct str append_plain_text(struct buffer *out, struct str text, bool is_html)
{
	const int8_t also = is_html ? '<' : '"';
	int8_t __attribute__((vector_size(16))) block;
	uint64_t found[2];
	size_t len = 0;

	for (; text.len - len >= sizeof(block); len += sizeof(block)) {
		memcpy(&block, text.data + len, sizeof(block));
		block = NEEDS_CARE(block, also);
		memcpy(found, &block, sizeof(found));
		if (found[0] | found[1])
			break;
	}
	while (len < text.len && !NEEDS_CARE((int8_t)text.data[len], also))
		len++;
	buffer_bytes(out, text.data, len);
	return str_skip(text, len);
}

void json_string(struct json_writer *json, const char *key, struct str text)
{
	struct buffer *out = json_value(json, key);
	bool is_html = json->is_for_html_script;

	buffer_char(out, '"');
	while (text = append_plain_text(out, text, is_html), text.len) {
		uint32_t code = 0;
		size_t len = str_decode_utf8(text, &code);

		if (!len && is_html)
			buffer_printf(out, "\\\\x%02X", (uint8_t)text.data[0]);
		else if (!len)
			buffer_text(out, json->has_llvm_escapes ? "\xef\xbf\xbd" : "\\ufffd");
		else if (code == '"' || code == '\\')
			buffer_text(out, code == '"' ? "\\\"" : "\\\\");
		// A page holds whole source files, where the short escapes save much room.
		else if ((is_html || json->has_llvm_escapes) && (code == '\n' || code == '\t'))
			buffer_text(out, code == '\n' ? "\\n" : "\\t");
		else if (json->has_llvm_escapes && code == '\r')
			buffer_text(out, "\\r");
		else if (code < ' ' || (is_html && code == '<'))
			buffer_printf(out, "\\u%04x", code);
		else
			buffer_bytes(out, text.data, len);
		text = str_skip(text, len ? len : 1);
	}
	buffer_char(out, '"');
}
