// Reading YAML whose shape is known, one value at a time.
//
// The reader is always at the start of a value, and each function consumes one. The first error is
// kept in `err`; from then on values are empty and loops end, so callers check once.
#pragma once

#include <yaml.h>

#include "base/error.h"
#include "base/str.h"

struct yaml_reader {
	yaml_parser_t parser;
	yaml_event_t event, previous; // `previous` owns the text of the last scalar read
	const char *path;
	struct pgokit_error *err;
};

// A mapping being read. `required` and `seen` have a bit for each of the `keys`.
struct yaml_mapping {
	const char *const *keys;
	size_t key_count;
	uint32_t required, seen;
	size_t line;
	bool is_open;
	size_t key; // the index in `keys` for the value that comes next
};

#define YAML_MAPPING(key_array, required_keys)                                                     \
	{ .keys = (key_array),                                                                     \
	  .key_count = sizeof(key_array) / sizeof(*(key_array)),                                   \
	  .required = (required_keys) }

void yaml_reader_open(struct yaml_reader *in, struct str text, const char *path);

// Releases the reader and returns its error.
struct pgokit_error *yaml_reader_close(struct yaml_reader *in);

// The line of the value that comes next.
size_t yaml_reader_line(const struct yaml_reader *in);

// Records the error "PATH:LINE: ...", unless the reader already has an error.
void yaml_fail(struct yaml_reader *in, size_t line, const char *format, ...) PRINTF_LIKE(3);

// Turns a failed allocation into the reader's error.
void yaml_check_memory(struct yaml_reader *in, bool ok);

// Moves to the contents of the next document.
bool yaml_next_document(struct yaml_reader *in);

// Moves to the next value of a mapping. An absent value reads as an empty mapping.
bool yaml_next_key(struct yaml_reader *in, struct yaml_mapping *mapping);

// `for (bool open = false; yaml_next_item(in, &open);)` visits a list. An absent one is empty.
bool yaml_next_item(struct yaml_reader *in, bool *is_open);

bool yaml_at_list(const struct yaml_reader *in);

// The text lasts until the next value is read.
struct str yaml_read_text(struct yaml_reader *in);
uint64_t yaml_read_number(struct yaml_reader *in, uint64_t max);
bool yaml_read_bool(struct yaml_reader *in);
