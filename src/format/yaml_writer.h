// Pieces of YAML, laid out as LLVM's tools print them.
#pragma once

#include "base/buffer.h"

// Writes `lead` (the indentation, and any dash), the key, and the padding that aligns the value.
void yaml_write_key(struct buffer *out, const char *lead, const char *key);

// A whole line: the key and a decimal number.
void yaml_write_number(struct buffer *out, const char *lead, const char *key, uint64_t value);

// Writes `text`, and quotes it unless every YAML reader would read it back as the same string.
// Returns false if it is not valid UTF-8, which YAML cannot represent. Each invalid byte is then
// written as the code point with the same value.
bool yaml_write_text(struct buffer *out, struct str text);

// The state of a flow collection, "{ a, b }" or "[ a, b ]", whose long lines are wrapped.
struct yaml_flow {
	size_t line_start, column;
	bool has_items;
};

struct yaml_flow yaml_flow_open(struct buffer *out, char bracket);

// Call before writing each item.
void yaml_flow_item(struct buffer *out, struct yaml_flow *flow);
