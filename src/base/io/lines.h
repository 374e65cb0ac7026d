// Splitting UTF-8 text into lines. A byte order mark and CRLF line endings are accepted.
#pragma once

#include "base/error.h"
#include "base/io/input.h"
#include "base/str.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines {
	struct str rest;
	const char *path;
	size_t number; // of the line returned last
};

// Skips a byte order mark.
struct lines lines_new(struct str text, const char *path);

// Fails with an explanation if `text` has a NUL byte, as UTF-16 does, or ends its lines in CR
// alone.
struct pgokit_error *lines_check_encoding(struct str text, const char *path);

// Reads a whole file as input_read_file() does, and checks its encoding.
struct pgokit_error *lines_read_file(struct input *file, const char *path, struct str *text);

// Gets the next line, with its indentation but without its line ending or trailing blanks. Returns
// false at the end of the text.
bool lines_next_raw(struct lines *in, struct str *line);

// Like lines_next_raw(), but skips empty lines and "#" comments, indented or not.
bool lines_next(struct lines *in, struct str *line);

// "PATH:LINE: ...", with the code ERROR_INVALID.
struct pgokit_error *lines_error(const struct lines *in, const char *format, ...) PRINTF_LIKE(2)
__attribute__((returns_nonnull, cold));
