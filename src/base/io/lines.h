// The lines of a UTF-8 text file, however it was saved.
#pragma once

#include "base/error.h"
#include "base/str.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines {
	struct str rest;
	const char *path;
	size_t number; // of the line returned last
};

// Skips a byte order mark.
struct lines lines_new(struct str text, const char *path);

// Fails, naming the cause, if `text` is not in an encoding that lines can be taken from.
struct pgokit_error *lines_check_encoding(struct str text, const char *path);

// The next line with its indentation, but without its ending or trailing blanks.
bool lines_next_raw(struct lines *in, struct str *line);

// The same, passing over empty lines and "#" comments, indented or not.
bool lines_next(struct lines *in, struct str *line);

// "PATH:LINE: ...", with the code ERROR_INVALID.
struct pgokit_error *lines_error(const struct lines *in, const char *format, ...) PRINTF_LIKE(2)
__attribute__((returns_nonnull, cold));
