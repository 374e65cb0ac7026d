// Writing JSON. The writer adds the commas, indentation and escapes.
//
// Every function that writes a value takes its key, which is NULL inside an array and at the top.
// Keys are written as they are, so they must need no escapes.
#pragma once

#include "base/buffer.h"

#define JSON_ALL_LEVELS SIZE_MAX

// Set the fields of the first group, and leave the others zero.
struct json_writer {
	struct buffer *out;
	// This many levels of arrays and objects have a line for each item. A deeper one is written
	// on a single line.
	size_t multiline_levels;
	bool is_compact;         // No space follows a comma or a colon.
	bool has_hugging_ends;   // Inner closing brackets stay on the line of the last item.
	bool is_for_html_script; // See json_string().
	bool has_llvm_escapes;   // Line ends and tabs have short ones, and U+FFFD has none.

	size_t depth;
	bool has_items; // The innermost array or object is not empty.
};

// `bracket` is '[' or '{' for json_begin(), and the matching closing bracket for json_end().
void json_begin(struct json_writer *json, const char *key, char bracket);
void json_end(struct json_writer *json, char bracket);

void json_number(struct json_writer *json, const char *key, uint64_t value);
void json_bool(struct json_writer *json, const char *key, bool value);
void json_null(struct json_writer *json, const char *key);

// A byte that is not UTF-8 becomes U+FFFD. For an HTML page it becomes the visible text "\xNN"
// instead, so that different names stay different; and "<" is escaped, because nothing else can end
// a script element or change how it is parsed.
void json_string(struct json_writer *json, const char *key, struct str text);

// Starts a value whose text the caller appends to the returned buffer, such as a fraction.
struct buffer *json_value(struct json_writer *json, const char *key);
