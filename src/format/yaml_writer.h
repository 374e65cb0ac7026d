// Pieces of YAML, laid out as LLVM's tools print them.
#pragma once

#include "base/buffer.h"

// `lead` (indentation, and a dash if any), the key, and the padding that lines values up.
void yaml_write_key(struct buffer *out, const char *lead, const char *key);

// A whole line: the key and a decimal number.
void yaml_write_number(struct buffer *out, const char *lead, const char *key, uint64_t value);

// Quotes `text` unless every YAML reader would take it for text as it is. False if it is not UTF-8,
// which YAML cannot hold: the stray bytes are then written as the characters of the same number.
bool yaml_write_text(struct buffer *out, struct str text);

// A "{ a, b }" or "[ a, b ]" that wraps its lines.
struct yaml_flow {
	size_t line_start, column;
	bool has_items;
};

struct yaml_flow yaml_flow_open(struct buffer *out, char bracket);

// Call before writing each item.
void yaml_flow_item(struct buffer *out, struct yaml_flow *flow);
